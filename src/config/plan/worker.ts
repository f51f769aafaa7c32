// The known worker that a program runs. config/workers/ finds it out.

export type ActivitySource = 'laravel-output' | 'sidekiq-title' | 'rq-children';

export interface Worker {
  /** Its key in the table of known workers, as --worker takes it. */
  readonly name: string;
  readonly title: string;
  /**
   * Its Redis, going by its command, its variables and its framework's default, in the form of --backlog-url. The
   * app's code may name another. It may hold a password.
   */
  readonly redisUrl: string | null;
  /** What may stand before its keys. Null for its framework's usual prefix. */
  readonly keyPrefixes: readonly string[] | null;
  /** Where it shows whether it holds a job. process/activity/ reads that. */
  readonly activity: ActivitySource | null;
  /** Set if its stop signal interrupts a job after this long. Such a worker is first told to take no more jobs. */
  readonly interruptsAfterMs: number | null;
}

/** Where its defaults are said to come from. */
export const originOf = ({ name }: Pick<Worker, 'name'>): string => `worker ${name}`;
