// The sections and keys of a supervisord file, so that a mistyped one gets a warning.
import { didYouMean, suggestionFor } from '../../values/nearest.ts';
import { variableOf } from '../../options/names.ts';
import { type Findings, quote } from '../../values/raw-setting.ts';
import type { Sections } from '../../plan/supervisord/ini.ts';
import { isProgramKey, OWN_PROGRAM_KEYS, ownKeyOf } from './own-keys.ts';
import { MAPPED_KEYS } from './settings.ts';

const STREAM_KEYS = 'logfile logfile_maxbytes logfile_backups capture_maxbytes events_enabled syslog'.split(' ');

const PROGRAM_KEYS: readonly string[] = [
  ...'command process_name numprocs_start priority autostart killasgroup redirect_stderr'.split(' '),
  ...'environment directory umask serverurl'.split(' '),
  ...STREAM_KEYS.flatMap((key) => [`stdout_${key}`, `stderr_${key}`]),
  ...Object.keys(MAPPED_KEYS),
  ...OWN_PROGRAM_KEYS,
];

const MAIN_KEYS: readonly string[] = [
  ...'environment user logfile logfile_maxbytes logfile_backups loglevel pidfile childlogdir identifier'.split(' '),
  ...'directory umask minfds minprocs nodaemon silent nocleanup strip_ansi'.split(' '),
];

const KEYS_BY_KIND: ReadonlyMap<string, readonly string[]> = new Map([
  ['program:', PROGRAM_KEYS],
  ['eventlistener:', [...PROGRAM_KEYS, 'events', 'buffer_size', 'result_handler']],
  ['supervisord', MAIN_KEYS],
  ['group:', ['programs', 'priority']],
  ['include', ['files']],
  ['unix_http_server', ['file', 'chmod', 'chown', 'username', 'password']],
  ['inet_http_server', ['port', 'username', 'password']],
]);
const OTHER_KINDS = ['unix_http_server:', 'inet_http_server:', 'supervisorctl', 'rpcinterface:', 'ctlplugin:'];
const KINDS = [...KEYS_BY_KIND.keys(), 'DEFAULT', 'fcgi-program:', ...OTHER_KINDS];

/** `program:` for [program:x]. */
export const kindOf = (header: string): string => header.replace(/:.*/s, ':');

function adviceOnKey(key: string, known: readonly string[]): string {
  const own = ownKeyOf(key);
  if (own && own !== 'dependsOn' && !isProgramKey(own) && !known.includes(key.replace(/[-_]/g, ''))) {
    return `It is about the supervisor, not one program: set ${variableOf(own)}`;
  }
  if (own && isProgramKey(own)) return 'Put it in a [program:NAME] section, or in [DEFAULT]';
  return didYouMean(key, known, 'Remove it');
}

export function checkNames(sections: Sections, findings: Findings): void {
  for (const [header, { where, entries }] of sections) {
    const kind = kindOf(header);
    if (kind === 'fcgi-program:') {
      const fix = 'Make it a [program:x] that opens its own socket, as php-fpm does';
      findings.problem(where, `runagain does not open a FastCGI socket for [${header.slice(0, 80)}]. ${fix}`);
    } else if (!KINDS.includes(kind)) {
      findings.warning(where, () => {
        const meant = suggestionFor(kind, KINDS)?.replace(/:$/, ':NAME');
        return `unknown section ${quote(header)}, ignored. ${meant ? `Did you mean [${meant}]?` : 'Remove it'}`;
      });
    }
    const known = kind === 'DEFAULT' ? [...KEYS_BY_KIND.values()].flat() : KEYS_BY_KIND.get(kind);
    if (!known) continue;
    for (const { key, where: place } of entries.values()) {
      const own = known.includes('command') ? ownKeyOf(key) : undefined;
      if (known.includes(key) || (own && isProgramKey(own))) continue;
      findings.warning(place, () => `unknown key, ignored as supervisord ignores it. ${adviceOnKey(key, known)}`);
    }
  }
}
