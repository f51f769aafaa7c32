// The options of scaling by backlog, and the syntaxes that only they have.
import { MOST_INSTANCES } from '../values/limits.ts';
import { didYouMean } from '../values/nearest.ts';
import { option, SECOND, supervisorOption } from './option.ts';
import { BadValue, fold, quote, unquote } from '../values/raw-setting.ts';
import { redisServerOf } from '../values/redis-url.ts';
import * as is from '../values/syntaxes.ts';
import { optional, orWord, scalar, type Syntax } from '../values/value-type.ts';

const BACKLOG_KINDS = ['laravel', 'messenger', 'sidekiq', 'celery', 'bullmq', 'rq', 'list'] as const;

export interface BacklogSource {
  readonly kind: (typeof BACKLOG_KINDS)[number];
  readonly queues: readonly string[];
}

const MOST_QUEUES = 64;
const LONGEST_TEXT = 8192;
const SHORTEST_INTERVAL_MS = 10;

/** Compose and Kubernetes replace these in their own files, but not in one that they mount. */
function doubtOfVariable(text: string): string | undefined {
  if (!/\$([{(]\w+[}):]|[A-Z][A-Z_]{3})/.test(text)) return undefined;
  return 'has a $VARIABLE, which is not filled in. Write its value there, or ${NAME} in a config file';
}

function queuesOf(list: string, kind: BacklogSource['kind']): readonly string[] {
  const queues = [
    ...new Set(
      unquote(list)
        .replace(/^\[(.*)\]$/s, '$1')
        .split(/[,\n]/)
        .map(unquote),
    ),
  ];
  // A plain key may start with anything, as rq:queue:mail does. And celery:5 is a priority of the queue celery.
  const withKind = queues
    .slice(1)
    .filter((queue) => !/^celery:\d$/.test(queue))
    .find((queue) => kind !== 'list' && BACKLOG_KINDS.some((each) => queue.startsWith(`${each}:`)));
  if (withKind) throw new BadValue(`has a second kind, in ${quote(withKind)}. Write one, as in ${kind}:high,low`);
  return queues;
}

const source: Syntax<BacklogSource> = {
  form: 'KIND:QUEUES, such as laravel:high,low',
  doubt(text: string, { kind, queues }: BacklogSource): string | undefined {
    // BullMQ's own examples have spaces in names.
    const odd = queues.find((queue) => /[;|*]/.test(queue) || (kind !== 'bullmq' && /\s/.test(queue)));
    if (odd) return `names one queue called ${quote(odd)}. To read several, list each, with commas between`;
    const weight = kind === 'sidekiq' && queues.slice(1).find((queue) => /^\d+$/.test(queue));
    return weight ? `names a queue called ${quote(weight)}. If that is a weight, leave it out` : doubtOfVariable(text);
  },
  schema: { type: 'string', pattern: ':' },
  verbatim: true,
  // The likeliest mistake is to give the URL here.
  isSecret: true,
  print: ({ kind, queues }) => `${kind}:${queues.join(',')}`,
  parse(written: string): BacklogSource {
    const text = unquote(written);
    if (text.length > LONGEST_TEXT) throw new BadValue('is too long. Shorten it');
    if (text.includes('://')) throw new BadValue('is a URL. Give that to --backlog-url, and KIND:QUEUE here');
    const [name = '', list = ''] = text.split(/:(.*)/s);
    const kind = BACKLOG_KINDS.find((each) => each === fold(name));
    if (!kind) {
      const form = `Write KIND:QUEUE, with one of ${BACKLOG_KINDS.join(', ')}, or use --backlog-cmd`;
      const fix = /^[\w-]+$/.test(name) ? didYouMean(name, BACKLOG_KINDS, form) : form;
      throw new BadValue(`has the unknown kind ${quote(name)}. ${fix}`);
    }
    const queues = queuesOf(list, kind);
    if (queues.some((queue) => !/^\P{Cc}+$/u.test(queue))) {
      throw new BadValue(`${quote(text)} lacks the name of a queue. Write it like ${kind}:default or ${kind}:high,low`);
    }
    if (queues.length > MOST_QUEUES) throw new BadValue(`names ${queues.length} queues. Use ${MOST_QUEUES} at most`);
    return { kind, queues };
  },
};

/** A Redis URL without its user, password and query. The text is one that `--backlog-url` has accepted. */
function withoutCredentials(url: string): string {
  return url.replace(/\?.*/s, '').replace(/\/\/[^/]*@/, '//');
}

const redisUrl: Syntax<string> = {
  schema: { type: 'string', pattern: '://' },
  verbatim: true,
  isSecret: true,
  print: withoutCredentials,
  doubt: doubtOfVariable,
  parse(written: string): string {
    const text = unquote(written);
    const variable = !/^\w+:\/\//.test(text) && doubtOfVariable(text);
    if (variable) throw new BadValue(variable);
    if (text.length > LONGEST_TEXT) throw new BadValue('is too long. Shorten it');
    redisServerOf(text);
    return new URL(text).href;
  },
};

const prefix: Syntax<string> = {
  schema: { type: 'string' },
  form: 'the prefix, in quotes',
  doubt: doubtOfVariable,
  print: (text) => text || 'none',
  parse: (text) => (text.toLowerCase() === 'none' ? '' : text),
};

const interval: Syntax<number> = {
  ...is.duration,
  doubt: (text) =>
    /^\d{3,}$/.test(text) ? `has no unit, so it means seconds. Write ${text}ms or ${text}s` : undefined,
  parse(text: string): number {
    const milliseconds = is.duration.parse(text);
    if (milliseconds < SHORTEST_INTERVAL_MS) throw new BadValue(`is too short. Use ${SHORTEST_INTERVAL_MS}ms or more`);
    return milliseconds;
  },
};

export const backlogOptions = {
  backlog: option(
    'KIND:QUEUES',
    optional(source),
    null,
    'Read the backlog of these queues from Redis. KIND is `laravel`, `messenger`, `sidekiq`, `celery`, `bullmq`, `rq` or `list`',
  ),
  backlogCmd: option(
    'CMD',
    optional(is.shellCommand),
    null,
    'Take each line that this shell command prints as the backlog',
  ),
  backlogUrl: option(
    'URL',
    scalar(redisUrl),
    'redis://127.0.0.1',
    'The Redis of `--backlog`. Its credentials are never shown',
  ),
  backlogPrefix: option(
    'TEXT',
    scalar(orWord('auto', null, prefix)),
    null,
    "The prefix of the queues' keys, or `none`",
    {
      defaultText: "the framework's own",
    },
  ),
  backlogInterval: option(
    'D',
    scalar(orWord('auto', null, interval)),
    null,
    'Pause between two readings of the backlog',
    {
      defaultText: '500ms; 5s for a command',
    },
  ),
  backlogPerInstance: option(
    'N',
    scalar(is.wholeNumber(1)),
    1,
    'Jobs that one instance should have, such as its number of threads',
  ),
  scaleDownAfter: option('D', scalar(is.duration), 30 * SECOND, 'Shrink only to the most that was wanted in this long'),
  maxInstances: supervisorOption(
    'N',
    optional(is.wholeNumber(1, MOST_INSTANCES)),
    null,
    'One total that the programs with a range share, in proportion to their backlogs',
  ),
};
