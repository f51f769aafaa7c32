// Gives back the memory that serving has used. V8 would keep about 3 MB of it for as long as the container lives.
import { runInNewContext } from 'node:vm';
import { keepHeapSmall } from '../../system/heap.ts';

const QUIET_MS = 1000;
// A collection takes some milliseconds, so a health check pays for one only now and then.
const REQUESTS_BETWEEN_TRIMS = 50;
// V8 is in no hurry to free what large answers leave behind.
const BYTES_BETWEEN_COLLECTIONS = 64 * 1024;

type Collect = (options?: object) => void;

/** Call the result after each request, with the size of its answer. */
export function heapTrimmer(): (answerSize: number) => void {
  // Without compaction, a collection leaves pages that are nearly empty.
  keepHeapSmall('--no-sparkplug --no-baseline-batch-compilation --expose-gc --compact-on-every-full-gc');
  let requests = REQUESTS_BETWEEN_TRIMS;
  let timer: NodeJS.Timeout | undefined;
  let collect: Collect | undefined;
  // Only a context made after the flag was set has the function.
  const collector = (): Collect => (collect ??= runInNewContext('gc') as Collect);
  const trim = (): void => {
    [requests, timer] = [0, undefined];
    // Node 20 takes any options to mean a minor collection. Later ones give pages back only for the second call.
    collector()();
    collector()({ type: 'major', execution: 'sync', flavor: 'last-resort' });
  };
  return (answerSize) => {
    if (answerSize > BYTES_BETWEEN_COLLECTIONS) setImmediate(() => collector()());
    if (++requests >= REQUESTS_BETWEEN_TRIMS) timer = timer?.refresh() ?? setTimeout(trim, QUIET_MS);
  };
}
