// Settings that have no flag. They are where the rules of a supervisord file differ from ours.

export type Conventions = {
  /** Exit code 0 is clean even where `cleanExitCodes` does not list it. */
  readonly zeroIsClean: boolean;
  /** Only a failure of a run shorter than `resetAfter` counts toward the cap. */
  readonly countsOnlyEarlyFailures: boolean;
  /** A failure of a run shorter than `resetAfter` is retried whatever `restart` says. */
  readonly retriesEarlyFailures: boolean;
  /** `restart: on-failure` marks a job, which a stop leaves unfinished. supervisord has it for servers too. */
  readonly onFailureMeansJob: boolean;
  /** A `restartOn` signal starts another run whatever `restart` says. */
  readonly signalOverridesNever: boolean;
  /** `user` also sets HOME and its kin, and root's groups. */
  readonly userLogsIn: boolean;
  /** A run that ends on its stop signal has stopped in order, whatever its exit code. */
  readonly stopSignalIsClean: boolean;
  /** A command or directory that is missing is a failure to retry, even before the first start. */
  readonly retriesStartErrors: boolean;
  /** An instance that has failed for good makes the supervisor not ready, though it is not essential. */
  readonly failureMakesUnready: boolean;
  /** Stdin is a pipe that stays open. */
  readonly keepsStdinOpen: boolean;
  /** A signal that a run sends to its parent reaches the supervisor. */
  readonly forwardsParentSignals: boolean;
  /**
   * What becomes of the processes that a run leaves behind. `awaited` ones are asked to end, and the next run waits for
   * them. `draining` ones are asked too, but after a clean exit hold up no run. `daemons` go on until the container stops.
   */
  readonly leftovers: 'awaited' | 'draining' | 'daemons';
  /** The exit code with which a known worker ends itself when a job takes too long. */
  readonly jobTimeoutCode: number | null;
  /** How long one run must last to prove its release, unless `readyAfter` or `readyCmd` says. */
  readonly releaseMustLastMs: number;
  /** How long each later replacement must last, unless `readyAfter` or `readyCmd` says. */
  readonly replacementMustLastMs: number;
};

export const OWN_CONVENTIONS: Conventions = {
  zeroIsClean: true,
  countsOnlyEarlyFailures: false,
  retriesEarlyFailures: false,
  onFailureMeansJob: true,
  signalOverridesNever: false,
  userLogsIn: true,
  stopSignalIsClean: false,
  retriesStartErrors: false,
  failureMakesUnready: false,
  keepsStdinOpen: false,
  forwardsParentSignals: false,
  leftovers: 'awaited',
  jobTimeoutCode: null,
  releaseMustLastMs: 10_000,
  replacementMustLastMs: 1000,
};

export const SUPERVISORD_CONVENTIONS: Conventions = {
  zeroIsClean: false,
  countsOnlyEarlyFailures: true,
  retriesEarlyFailures: true,
  onFailureMeansJob: false,
  signalOverridesNever: true,
  userLogsIn: false,
  stopSignalIsClean: true,
  retriesStartErrors: true,
  failureMakesUnready: true,
  keepsStdinOpen: true,
  forwardsParentSignals: true,
  leftovers: 'daemons',
  jobTimeoutCode: null,
  releaseMustLastMs: 1000,
  replacementMustLastMs: 1000,
};
