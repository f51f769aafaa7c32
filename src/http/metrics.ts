import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { isHang, type Outcome, type RunRecord } from '../core/instance/state.ts';
import { STATE_NAMES, type Status } from '../report/status.ts';

const OUTCOMES: readonly Outcome[] = ['clean', 'failed', 'recycled'];
const DURATION_BUCKETS = [0.1, 1, 5, 15, 60, 300, 900, 3600, 21_600, 86_400];

export class Metrics {
  readonly #registry = new Registry();
  readonly #runs = new Counter(this.#about('runs_total', 'Runs that have ended.', 'outcome'));
  readonly #hangs = new Counter(this.#about('hung_runs_total', 'Runs that a watch ended as failed.'));
  readonly #durations = new Histogram({
    ...this.#about('run_duration_seconds', 'How long runs lasted.', 'outcome'),
    buckets: DURATION_BUCKETS,
  });
  readonly #inARow = new Gauge(this.#about('consecutive_failures', 'Failures in a row.'));
  readonly #lastCode = new Gauge(this.#about('last_exit_code', 'Exit code of the last run; 0 before one has ended.'));
  readonly #lastClean = new Gauge(
    this.#about('last_clean_run_timestamp_seconds', 'When a run last ended clean; 0 if none has.'),
  );
  readonly #lastFailure = new Gauge(
    this.#about('last_failure_timestamp_seconds', 'When a run last failed; 0 if none has.'),
  );
  readonly #state = new Gauge(this.#about('state', '1 for the state that the supervisor is in.', 'state'));
  readonly #ready = new Gauge(this.#about('ready', '1 while /readyz answers 200.'));

  constructor() {
    // A series that begins at 1 would hide the first failure from increase().
    for (const outcome of OUTCOMES) {
      this.#runs.inc({ outcome }, 0);
      this.#durations.zero({ outcome });
    }
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  readonly count = ({ outcome, exitCode, startedAt, durationMs, cause }: RunRecord): void => {
    this.#runs.inc({ outcome });
    if (isHang(cause)) this.#hangs.inc();
    this.#durations.observe({ outcome }, durationMs / 1000);
    this.#lastCode.set(exitCode ?? 0);
    const endedAt = (startedAt + durationMs) / 1000;
    if (outcome === 'clean') this.#lastClean.set(endedAt);
    if (outcome === 'failed') this.#lastFailure.set(endedAt);
  };

  render(status: Status): Promise<string> {
    this.#inARow.set(status.consecutiveFailures);
    this.#ready.set(Number(status.ready));
    for (const state of STATE_NAMES) this.#state.set({ state }, Number(state === status.state));
    return this.#registry.metrics();
  }

  #about(
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `runagain_${name}`, help, labelNames, registers: [this.#registry] };
  }
}
