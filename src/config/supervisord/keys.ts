// The sections and keys that runagain does not act on: which are harmless, which are a loss, and which are mistakes.
import { isClose, nearest } from '../nearest.ts';
import { type Findings, quote } from '../raw-setting.ts';
import type { Sections } from './ini.ts';
import type { SectionReader } from './section.ts';
import { MAPPED_KEYS } from './settings.ts';
import * as values from './values.ts';

type Checks = Readonly<Record<string, (text: string) => unknown>>;

const forBothStreams = (checks: Checks): Checks =>
  Object.fromEntries(
    ['stdout', 'stderr'].flatMap((stream) => Object.entries(checks).map(([key, check]) => [`${stream}_${key}`, check])),
  );

export const LOG_FILE_KEYS: readonly string[] = ['stdout_logfile', 'stderr_logfile'];

const UNUSED_IN_PROGRAM: Checks = {
  serverurl: values.anything,
  ...forBothStreams({
    logfile_maxbytes: values.size,
    logfile_backups: values.integer,
    capture_maxbytes: values.size,
    events_enabled: values.boolean,
    syslog: values.boolean,
  }),
};

const UNUSED_IN_SUPERVISORD: Checks = {
  logfile: values.anything,
  logfile_maxbytes: values.size,
  logfile_backups: values.integer,
  loglevel: values.anything,
  pidfile: values.anything,
  childlogdir: values.anything,
  identifier: values.anything,
  // supervisord itself uses these two only when it becomes a daemon.
  directory: values.anything,
  umask: values.umask,
  minfds: values.integer,
  minprocs: values.integer,
  nodaemon: values.boolean,
  silent: values.boolean,
  nocleanup: values.boolean,
  strip_ansi: values.boolean,
};

const KEYS_BY_KIND: ReadonlyMap<string, readonly string[]> = new Map([
  [
    'program:',
    [
      ...'command process_name numprocs_start priority autostart killasgroup redirect_stderr'.split(' '),
      ...'environment directory umask'.split(' '),
      ...LOG_FILE_KEYS,
      ...Object.keys({ ...MAPPED_KEYS, ...UNUSED_IN_PROGRAM }),
    ],
  ],
  ['supervisord', ['environment', 'user', ...Object.keys(UNUSED_IN_SUPERVISORD)]],
  ['group:', ['programs', 'priority']],
  ['include', ['files']],
]);
const LOST_KINDS = ['eventlistener:', 'inet_http_server', 'inet_http_server:'];
const PLUMBING_KINDS = ['unix_http_server', 'unix_http_server:', 'supervisorctl', 'rpcinterface:', 'ctlplugin:'];
const KINDS = [...KEYS_BY_KIND.keys(), 'DEFAULT', 'fcgi-program:', ...LOST_KINDS, ...PLUMBING_KINDS];

/** `program:` for [program:x]. */
export const kindOf = (header: string): string => header.replace(/:.*/s, ':');

export function checkNames(sections: Sections, findings: Findings): void {
  for (const [header, { where, entries }] of sections) {
    const kind = kindOf(header);
    if (kind === 'fcgi-program:') {
      const fix = 'Make it a [program:x] that opens its own socket, as php-fpm does';
      findings.problem(where, `runagain does not open a FastCGI socket for [${header.slice(0, 80)}]. ${fix}`);
    } else if (!KINDS.includes(kind)) {
      const meant = (): string => nearest(kind, KINDS).replace(/:$/, ':NAME');
      findings.warning(where, () => `unknown section ${quote(header)}, ignored. Did you mean [${meant()}]?`);
    }
    const known = kind === 'DEFAULT' ? [...KEYS_BY_KIND.values()].flat() : KEYS_BY_KIND.get(kind);
    for (const entry of entries.values()) {
      if (!known || known.includes(entry.key)) continue;
      findings.warning(entry.where, () => {
        const meant = nearest(entry.key, known);
        const advice = isClose(entry.key, meant) ? `Did you mean ${meant}?` : `The nearest is ${meant}`;
        return `unknown key, ignored as supervisord ignores it. ${advice}`;
      });
    }
  }
}

/** Refuses what supervisord would, even in a key that means nothing here. */
export function checkUnusedValues(section: SectionReader): void {
  const checks = section.header === 'supervisord' ? UNUSED_IN_SUPERVISORD : UNUSED_IN_PROGRAM;
  for (const [key, check] of Object.entries(checks)) section.value(key, check);
}

// Output that was already meant for the container's log, or for files that nobody chose.
const NO_LOSS = /^(auto|\/dev\/std(out|err)|\/(dev|proc\/(1|self))\/fd\/[12])$/i;

function lossesIn(section: SectionReader): readonly string[] {
  const textOf = (key: string): string => section.entry(key)?.text.trim() ?? 'auto';
  const isOn = (key: string): boolean => section.value(key, values.boolean) === true;
  if (section.header !== 'supervisord') {
    const isRedirected = (key: string): boolean => key === 'stderr_logfile' && isOn('redirect_stderr');
    const files = LOG_FILE_KEYS.filter((key) => !NO_LOSS.test(textOf(key)) && !isRedirected(key));
    return [...files, ...['stdout_syslog', 'stderr_syslog'].filter(isOn)];
  }
  const isRaised = (key: string, usual: number): boolean => (section.value(key, values.integer) ?? 0) > usual;
  return [
    ...(NO_LOSS.test(textOf('logfile')) || textOf('logfile') === '/dev/null' ? [] : ['logfile']),
    ...(isRaised('minfds', 1024) ? ['minfds'] : []),
    ...(isRaised('minprocs', 200) ? ['minprocs'] : []),
  ];
}

const MOST_LISTED = 20;

/** One warning for all that the file asks for and does not get. */
export function warnOfLosses(
  file: string,
  sections: Sections,
  read: readonly SectionReader[],
  findings: Findings,
): void {
  const keys = read.flatMap((section) => {
    const lost = lossesIn(section);
    return lost.length > 0 ? `${lost.join(' and ')} of [${section.header}]` : [];
  });
  const whole = [...sections.keys()].filter((header) => LOST_KINDS.includes(kindOf(header)));
  const all = [...whole.map((header) => `[${header.slice(0, 80)}]`), ...keys];
  if (all.length === 0) return;
  const list = all.slice(0, MOST_LISTED).join(', ') + (all.length > MOST_LISTED ? ', and more' : '');
  const advice = [
    keys.some((text) => /log(file)? /.test(text)) && 'Output goes to stdout, stderr and `runagain logs`',
    whole.some((header) => header.startsWith('inet')) && '--listen serves status over HTTP',
    whole.some((header) => header.startsWith('event')) &&
      '--essential ends the container when a program fails for good',
  ];
  findings.warning(file, [`not kept from this supervisord file: ${list}`, ...advice].filter(Boolean).join('. '));
}
