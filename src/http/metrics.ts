import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import { isHang, type Outcome, RECYCLE_CAUSES, type RunRecord } from '../core/instance/state.ts';
import type { Notice } from '../core/notices.ts';
import { DETAILS, type ProgramStatus, STATE_NAMES, type Status } from '../report/status.ts';
import { cgroupMemoryLimit } from '../system/cgroup.ts';

declare const RUNAGAIN_VERSION: string;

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
  readonly #programLastClean = new Gauge(
    this.#about('program_last_clean_run_timestamp_seconds', 'When its last clean run ended; 0 if none has.', 'program'),
  );
  readonly #programLastFailure = new Gauge(
    this.#about('program_last_failure_timestamp_seconds', 'When its last failed run ended; 0 if none has.', 'program'),
  );
  readonly #state = new Gauge(this.#about('state', '1 for the state that the supervisor is in.', 'state'));
  readonly #ready = new Gauge(this.#about('ready', '1 while /readyz answers 200.'));
  readonly #build = new Gauge(this.#about('build_info', 'Always 1. The label is the version of runagain.', 'version'));
  readonly #instances = new Gauge(this.#about('instances', 'Instances, by what they are doing.', 'program', 'detail'));
  readonly #busy = new Gauge(this.#about('busy_instances', 'Instances whose run is known to hold a job.', 'program'));
  readonly #programRuns = new Counter(
    this.#about('program_runs_total', 'Runs that have ended, for each program.', 'program', 'outcome'),
  );
  readonly #recycles = new Counter(this.#about('recycles_total', 'Runs that were recycled.', 'program', 'cause'));
  readonly #oomKills = new Counter(
    this.#about('oom_kills_total', 'Runs that the kernel killed for want of memory.', 'program'),
  );
  readonly #memory = new Gauge(this.#about('memory_bytes', "The memory of a program's current runs.", 'program'));
  readonly #memoryLimit = new Gauge(
    this.#about('memory_limit_bytes', "The container's memory limit; absent if it has none."),
  );
  readonly #failed = new Gauge(this.#about('failed_instances', 'Instances that have failed for good.', 'program'));
  readonly #backlog = new Gauge(
    this.#about('backlog', 'Jobs that are ready, due or in flight; absent while unreadable.', 'program'),
  );
  readonly #wanted = new Gauge(
    this.#about('wanted_instances', 'Instances that a program with a backlog is to have.', 'program'),
  );
  readonly #most = new Gauge(this.#about('max_instances', 'The most instances that it may have now.', 'program'));
  readonly #skipped = new Counter(this.#about('skipped_runs_total', 'Scheduled times that got no run.', 'program'));
  readonly #firstProgram: string;
  /** The programs that may have a counter. */
  #counted = new Set<string>();

  constructor(firstProgram: string) {
    this.#firstProgram = firstProgram;
    this.#build.set({ version: RUNAGAIN_VERSION }, 1);
    // A series that begins at 1 would hide the first failure from increase().
    for (const outcome of OUTCOMES) {
      this.#runs.inc({ outcome }, 0);
      this.#durations.zero({ outcome });
    }
  }

  get contentType(): string {
    return this.#registry.contentType;
  }

  onNotice(notice: Notice): void {
    if (notice.event === 'run.ended') this.#count(notice.record);
    if (notice.event !== 'schedule.skipped') return;
    this.#counted.add(notice.program);
    this.#skipped.inc({ program: notice.program }, notice.count);
  }

  #count(record: RunRecord): void {
    const { program = this.#firstProgram, outcome, exitCode, startedAt, durationMs, cause } = record;
    this.#counted.add(program);
    this.#runs.inc({ outcome });
    this.#programRuns.inc({ program, outcome });
    if (outcome === 'recycled' && cause !== undefined) this.#recycles.inc({ program, cause });
    if (cause === 'oom') this.#oomKills.inc({ program });
    if (isHang(cause)) this.#hangs.inc();
    this.#durations.observe({ outcome }, durationMs / 1000);
    this.#lastCode.set(exitCode ?? 0);
    const endedAt = (startedAt + durationMs) / 1000;
    if (outcome === 'clean') this.#lastClean.set(endedAt);
    if (outcome === 'failed') this.#lastFailure.set(endedAt);
    if (outcome === 'clean') this.#programLastClean.set({ program }, endedAt);
    if (outcome === 'failed') this.#programLastFailure.set({ program }, endedAt);
  }

  render(status: Status): Promise<string> {
    this.#inARow.set(status.consecutiveFailures);
    this.#ready.set(Number(status.ready));
    for (const state of STATE_NAMES) this.#state.set({ state }, Number(state === status.state));
    for (const gauge of [this.#memory, this.#instances, this.#busy, this.#failed]) gauge.reset();
    for (const gauge of [this.#backlog, this.#wanted, this.#most]) gauge.reset();
    this.#forgetRemoved(status);
    for (const program of status.programs ?? []) this.#setProgram(program);
    for (const { program, detail, memoryBytes, failed, busy } of status.instances) {
      this.#busy.inc({ program }, Number(busy === true));
      this.#failed.inc({ program }, Number(failed === true));
      this.#instances.inc({ program, detail });
      this.#memory.inc({ program }, memoryBytes ?? 0);
    }
    const limit = cgroupMemoryLimit();
    if (limit === undefined) this.#memoryLimit.remove();
    else this.#memoryLimit.set(limit);
    return this.#registry.metrics();
  }

  /** A program that a reload has removed keeps its counters only while it drains. */
  #forgetRemoved({ programs = [], instances }: Status): void {
    const present = new Set([...programs, ...instances].map(({ program }) => program));
    for (const program of this.#counted) {
      if (present.has(program)) continue;
      for (const outcome of OUTCOMES) this.#programRuns.remove({ program, outcome });
      for (const cause of [...RECYCLE_CAUSES, 'job-timeout']) this.#recycles.remove({ program, cause });
      for (const metric of [this.#oomKills, this.#skipped, this.#programLastClean, this.#programLastFailure])
        metric.remove({ program });
    }
    this.#counted = present;
  }

  #setProgram({ program, backlog, wanted, max, why, schedule }: ProgramStatus): void {
    for (const outcome of OUTCOMES) this.#programRuns.inc({ program, outcome }, 0);
    for (const cause of RECYCLE_CAUSES) this.#recycles.inc({ program, cause }, 0);
    for (const detail of DETAILS) this.#instances.set({ program, detail }, 0);
    for (const metric of [this.#oomKills, this.#memory, this.#busy, this.#failed]) metric.inc({ program }, 0);
    for (const time of [this.#programLastClean, this.#programLastFailure]) time.inc({ program }, 0);
    if (schedule !== undefined) this.#skipped.inc({ program }, 0);
    if (backlog === undefined) return;
    if (backlog !== null) this.#backlog.set({ program }, backlog);
    this.#wanted.set({ program }, wanted);
    this.#most.set({ program }, why === 'shared' || why === 'memory' ? wanted : (max ?? wanted));
  }

  #about(
    name: string,
    help: string,
    ...labelNames: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `runagain_${name}`, help, labelNames, registers: [this.#registry] };
  }
}
