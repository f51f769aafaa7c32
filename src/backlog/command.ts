// --backlog-cmd: runs a shell command again and again, and takes each line that it prints as a reading.
import { printDuration } from '../config/values/quantities.ts';
import type { RunningShell, ShellListener } from '../runtime/ports.ts';
import type { Readings, Watch } from './readings.ts';

export type RunShell = (script: string, listener: ShellListener) => RunningShell;

const LEAST_PATIENCE_MS = 10_000;
// A line counts only after this long, or at a clean exit. A script that prints 0 and then fails has read nothing.
const SETTLE_MS = 100;
// Counted from one reading to the next.
const MOST_BYTES = 64 * 1024;
const LONGEST_EXCERPT = 200;
const READING = /^\d{1,12}(\.\d+)?$/;
const FIX = 'It must print a number of jobs, and nothing else';

/** A tool's complaint often repeats the URL that it was given. */
const quoted = (text: string): string => JSON.stringify(text.replace(/:\/\/\S*@/g, '://').slice(0, LONGEST_EXCERPT));

const lastLineOf = (text: string): string => text.trim().split('\n').at(-1)?.trim() ?? '';

/** One run of the command. */
class CommandRun implements ShellListener {
  readonly #readings: Readings;
  readonly #onOver: () => void;
  readonly #patienceMs: number;
  readonly #patience: NodeJS.Timeout;
  #shell: RunningShell | undefined;
  #settling: NodeJS.Timeout | undefined;
  /** Since the last reading, one character for each byte. */
  readonly #output = { stdout: '', stderr: '' };
  #hasPrinted = false;
  #isOver = false;

  constructor(readings: Readings, patienceMs: number, onOver: () => void) {
    this.#readings = readings;
    this.#onOver = onOver;
    this.#patienceMs = patienceMs;
    this.#patience = setTimeout(() => this.#onSilence(), patienceMs);
  }

  start(script: string, runShell: RunShell): void {
    this.#shell = runShell(script, this);
  }

  onOutput(stream: 'stdout' | 'stderr', bytes: Buffer): void {
    if (this.#isOver) return;
    this.#output[stream] += bytes.toString('latin1');
    if (this.#output[stream].length > MOST_BYTES)
      return this.#end(`flooded its ${stream} with more than 64 KiB, and was killed. ${FIX}`);
    if (stream === 'stdout' && bytes.includes('\n')) this.#settling ??= setTimeout(() => this.#takeLines(), SETTLE_MS);
  }

  onEnd(exitCode: number, error?: string): void {
    if (this.#isOver) return;
    this.#shell = undefined;
    if (exitCode !== 0) {
      const said = error ?? lastLineOf(Buffer.from(this.#output.stderr, 'latin1').toString());
      return this.#end(`exited with code ${exitCode}${said && `: ${quoted(said)}`}. It must exit with 0`);
    }
    this.#output.stdout += '\n';
    this.#takeLines();
    this.#end(this.#hasPrinted ? null : `printed nothing. ${FIX}`);
  }

  stop(): void {
    this.#isOver = true;
    clearTimeout(this.#patience);
    clearTimeout(this.#settling);
    this.#shell?.kill();
    this.#shell = undefined;
  }

  /** Of lines that came together, the last stands. */
  #takeLines(): void {
    clearTimeout(this.#settling);
    this.#settling = undefined;
    const { stdout } = this.#output;
    const end = stdout.lastIndexOf('\n') + 1;
    this.#output.stdout = stdout.slice(end);
    const line = lastLineOf(Buffer.from(stdout.slice(0, end), 'latin1').toString());
    if (line === '') return;
    this.#output.stderr = '';
    this.#hasPrinted = true;
    this.#patience.refresh();
    if (READING.test(line)) this.#readings.read(Math.ceil(Number(line)));
    else this.#readings.failed(`--backlog-cmd printed ${quoted(line)}. ${FIX}`);
  }

  /** A command that prints only changes looks the same as one that hangs. Running it again gives a fresh reading. */
  #onSilence(): void {
    const fault = `printed no line in ${printDuration(this.#patienceMs)}, and was killed`;
    this.#end(this.#hasPrinted ? null : `${fault}. If it needs longer, raise --backlog-interval`);
  }

  #end(fault: string | null): void {
    if (this.#isOver) return;
    this.stop();
    this.#onOver();
    if (fault !== null) this.#readings.failed(`--backlog-cmd ${fault}`);
  }
}

export function watchCommand(script: string, intervalMs: number, runShell: RunShell, readings: Readings): Watch {
  let run: CommandRun | undefined;
  const runOnce = (): void => {
    run = new CommandRun(readings, Math.max(LEAST_PATIENCE_MS, 2 * intervalMs), () => {
      timer = setTimeout(runOnce, intervalMs);
    });
    run.start(script, runShell);
  };
  let timer = setTimeout(runOnce, 0);
  return {
    stop(): void {
      clearTimeout(timer);
      run?.stop();
    },
  };
}
