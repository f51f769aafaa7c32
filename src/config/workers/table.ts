// The one table of known workers. Adding one takes a row here, and a test in test/workers/.
import type { BacklogSource } from '../options/backlog-options.ts';
import type { Conventions } from '../options/conventions.ts';
import type { ActivitySource } from '../plan/worker.ts';
import type { App } from './app.ts';
import * as celery from './celery.ts';
import * as laravel from './laravel.ts';
import * as messenger from './messenger.ts';
import * as rq from './rq.ts';
import * as sidekiq from './sidekiq.ts';

/** What only the app can mend. defaults.ts and self-checks.ts have the words. */
export type Pitfall = 'no-pcntl' | 'shared-consumer' | 'hidden-tasks';

export interface KnownWorker {
  readonly title: string;
  /** The commands that it is recognised by: a name, and perhaps a subcommand. */
  readonly commands: readonly string[];
  /** Its flags that take no value. */
  readonly switches: RegExp;
  /** The signal on which it finishes its job and exits. */
  readonly stopSignal?: string;
  /** The codes besides 0 with which it asks to be started again. */
  readonly plannedExitCodes?: string;
  /** The code that it ends with when a job takes too long. */
  readonly jobTimeoutCode?: number;
  /** It does the work of one moment, and expects cron to start it at these times, even beside an earlier run. */
  readonly schedule?: string;
  readonly leftovers?: Conventions['leftovers'];
  readonly pitfalls?: readonly Pitfall[];
  /** The kind of --backlog that reads its queues. */
  readonly backlogKind?: BacklogSource['kind'];
  readonly activity?: (app: App) => ActivitySource | null;
  readonly interruptsAfterMs?: (app: App) => number;
  // Each of these throws Uncertain if it cannot tell.
  readonly redis?: (app: App) => string;
  readonly queues?: (app: App) => readonly string[];
  readonly concurrency?: (app: App) => string;
  readonly keyPrefixes?: (app: App) => readonly string[];
}

const CONSOLE_SWITCHES = /^(-[qnv]+|--(quiet|silent|verbose|no-interaction|(no-)?ansi|no-debug))$/;

export const WORKERS: Readonly<Record<string, KnownWorker>> = {
  laravel: {
    title: "Laravel's queue:work",
    commands: ['artisan queue:work'],
    switches: new RegExp(`${CONSOLE_SWITCHES.source}|^--(daemon|once|stop-when-empty|force|json)$`),
    stopSignal: 'TERM',
    plannedExitCodes: '12',
    // It sends itself SIGKILL.
    jobTimeoutCode: 137,
    pitfalls: ['no-pcntl'],
    backlogKind: 'laravel',
    redis: laravel.queueRedis,
    queues: laravel.queues,
    keyPrefixes: laravel.prefixes,
    activity: () => 'laravel-output',
  },
  horizon: {
    title: 'Laravel Horizon',
    commands: ['artisan horizon'],
    switches: CONSOLE_SWITCHES,
    stopSignal: 'TERM',
    plannedExitCodes: '12',
    leftovers: 'draining',
    pitfalls: ['no-pcntl'],
    redis: laravel.defaultRedis,
  },
  'laravel-schedule': {
    title: "Laravel's schedule:run",
    commands: ['artisan schedule:run'],
    switches: CONSOLE_SWITCHES,
    schedule: '* * * * *',
  },
  messenger: {
    title: 'Symfony Messenger',
    commands: ['console messenger:consume', 'console.php messenger:consume'],
    switches: CONSOLE_SWITCHES,
    stopSignal: 'TERM',
    pitfalls: ['no-pcntl', 'shared-consumer'],
    backlogKind: 'messenger',
    redis: messenger.redis,
  },
  sidekiq: {
    title: 'Sidekiq',
    commands: ['sidekiq'],
    switches: /^(-v|--verbose)$/,
    stopSignal: 'TERM',
    backlogKind: 'sidekiq',
    redis: sidekiq.redis,
    queues: sidekiq.queues,
    concurrency: sidekiq.concurrency,
    activity: () => 'sidekiq-title',
    interruptsAfterMs: sidekiq.timeoutMs,
  },
  celery: {
    title: 'Celery',
    commands: ['celery worker'],
    switches: /^(-[CqEB]|--(no-color|quiet|skip-checks|without-\w+|(task-)?events|beat|disable-prefetch))$/,
    stopSignal: 'TERM',
    pitfalls: ['hidden-tasks'],
    backlogKind: 'celery',
    redis: celery.redis,
    queues: celery.queues,
    concurrency: celery.concurrency,
  },
  rq: {
    title: 'RQ',
    commands: ['rq worker', 'rq.cli worker', 'rqworker'],
    switches: /^(-[bvqsd]|-[bvqs]+|--(burst|verbose|quiet|with-scheduler|disable-[\w-]+))$/,
    stopSignal: 'TERM',
    backlogKind: 'rq',
    redis: rq.redis,
    queues: rq.queues,
    activity: (app) => (rq.forksForEachJob(app) ? 'rq-children' : null),
  },
};
