// Laravel's queue:work prints a line when it takes a job, and another when the job is over.
import { stripVTControlCharacters } from 'node:util';
import type { Program } from '../../config/plan/plan.ts';
import type { ActivitySample } from '../../core/protocol.ts';
import { TAIL_BYTES } from '../../runtime/output-port.ts';
import type { SampledRun } from '../../runtime/ports.ts';

// None is anchored at the start of the line, since a job's own output may have left that unfinished.
// Up to Laravel 8: "[2026-01-01 12:00:00][ID] Processing: App\Jobs\Mail". A job that another runs in passing has no ID.
const BRACKETED = /\[\d{4}-\d\d-\d\d \d\d:\d\d:\d\d\]\[([^\]]{1,200})\] (Processing|Processed|Failed): /;
// Later: "  2026-01-01 12:00:00 App\Jobs\Mail ..... RUNNING", and then the same with "..... 12.5ms DONE".
const DOTTED = / {2}\d{4}-\d\d-\d\d \d\d:\d\d:\d\d (\S{1,300}) .{0,400}?\b(RUNNING|DONE|FAIL|RELEASED|DELETED)\r?$/;
const STEPS: Readonly<Record<string, JobLine['step']>> = {
  Processing: 'start',
  RUNNING: 'start',
  starting: 'start',
  Processed: 'success',
  DONE: 'success',
  success: 'success',
};

interface JobLine {
  /** Its ID, or its class where the line has no ID. */
  readonly job: string;
  readonly step: 'start' | 'success' | 'failure';
  /** Only a class is known, so this may be a job that another runs in passing, as with dispatchSync(). */
  readonly mayBeNested: boolean;
}

function fieldsOf(json: string): Readonly<Record<string, unknown>> {
  try {
    return JSON.parse(json) as Record<string, unknown>;
  } catch {
    return {};
  }
}

/** With --json. */
function parseJson(line: string): JobLine | null {
  const at = line.indexOf('{"level":');
  if (at < 0) return null;
  const { id, connection, status } = fieldsOf(line.slice(at));
  const hasId = typeof id === 'string' || typeof id === 'number';
  if (!hasId || typeof connection !== 'string' || typeof status !== 'string') return null;
  return { job: String(id), step: STEPS[status] ?? 'failure', mayBeNested: false };
}

function parseLine(line: string): JobLine | null {
  const bracketed = BRACKETED.exec(line);
  const [, job, word = ''] = bracketed ?? DOTTED.exec(line) ?? [];
  return job === undefined ? parseJson(line) : { job, step: STEPS[word] ?? 'failure', mayBeNested: !bracketed };
}

export interface Jobs {
  /** Those that have started and not ended, the outermost first. */
  readonly open: readonly string[];
  /** Those that have ended, whether or not their start is in the text. */
  readonly ended: ReadonlySet<string>;
  /** Some job has both started and ended in the text. An end by itself may be something that a job has printed. */
  readonly hasWholeJob: boolean;
  readonly hasSuccess: boolean;
  /** Some line has no ID. */
  readonly mayNest: boolean;
  readonly endsInJobLine: boolean;
}

function jobsIn(output: string): Jobs {
  const lines = stripVTControlCharacters(output).trimEnd().split('\n').map(parseLine);
  const open: string[] = [];
  const ended = new Set<string>();
  let [hasWholeJob, hasSuccess] = [false, false];
  for (const { job, step, mayBeNested } of lines.filter((line) => line !== null)) {
    if (step === 'start') {
      // Laravel 8 prints no end for a job that is to be tried again.
      if (!mayBeNested) open.length = 0;
      open.push(job);
      continue;
    }
    ended.add(job);
    const depth = open.lastIndexOf(job);
    if (depth < 0) continue;
    open.length = depth;
    hasWholeJob = true;
    hasSuccess ||= depth === 0 && step === 'success';
  }
  const mayNest = lines.some((line) => line?.mayBeNested);
  return { open, ended, hasWholeJob, hasSuccess, mayNest, endsInJobLine: Boolean(lines.at(-1)) };
}

/** The programs that have been seen to name a job. Under --quiet none ever is. */
const talkative = new WeakSet<Program>();
/** The job that each run was last seen to hold. Its first line may since have left the tail. */
const heldJobs = new WeakMap<SampledRun, string>();

/** Undefined if the run has yet to name a job. */
export function sampleLaravel(run: SampledRun): ActivitySample | undefined {
  const output = run.channel.peek();
  const held = heldJobs.get(run);
  if (output === null) return { busy: held === undefined ? null : true, hasFinishedJob: false };
  const { open, ended, hasWholeJob, hasSuccess, mayNest, endsInJobLine } = jobsIn(output);
  const isWhole = output.length < TAIL_BYTES;
  if (open.length === 0 && ended.size === 0 && isWhole) return undefined;
  if (open.length > 0 || hasWholeJob) talkative.add(run.program);
  // Its end may have been missed, or else the lines since then are those of jobs that it runs in passing.
  const mayStillHold =
    held !== undefined && !isWhole && !ended.has(held) && (mayNest || (open.length === 0 && !hasWholeJob));
  const [job] = mayStillHold ? [held] : open;
  if (job === undefined) heldJobs.delete(run);
  else heldJobs.set(run, job);
  const isIdle = job === undefined && hasWholeJob && output.endsWith('\n');
  const forMs = endsInJobLine && open.length <= 1 ? (run.channel.lastOutputAgeMs() ?? undefined) : undefined;
  return { busy: open.length > 0 ? true : isIdle ? false : null, forMs, hasFinishedJob: hasSuccess && !mayStillHold };
}

/** A run that has named no job has taken none, if the program's runs are known to name theirs. */
export function sampleSilentLaravel({ program }: SampledRun): ActivitySample {
  return talkative.has(program) ? { busy: false, forMs: Infinity, hasFinishedJob: false } : { busy: null };
}
