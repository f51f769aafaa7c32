// The variables of tini and dumb-init, which an image may still set after its ENTRYPOINT has changed.
import type { Findings } from '../values/raw-setting.ts';
import type { Resolved } from '../options/resolve.ts';

/** Warns of each that would have changed something, unless our own setting already says the same. */
export function warnOfOtherInits(
  environment: ReadonlyMap<string, string>,
  { settings, origins }: Resolved,
  findings: Findings,
): void {
  const warn = (name: string, wouldMatter: (value: string) => boolean, equivalent: string): void => {
    const value = environment.get(name);
    if (value === undefined || !wouldMatter(value)) return;
    const owner = name.startsWith('TINI_') ? 'tini' : 'dumb-init';
    findings.warning(name, `this is ${owner}'s variable, and runagain ignores it. The equivalent is ${equivalent}`);
  };
  const [group, debug] = ['-g, or RUNAGAIN_SIGNAL_GROUP=true', '--log-level debug, or RUNAGAIN_LOG_LEVEL=debug'];
  const quiet = '--log-level error, or RUNAGAIN_LOG_LEVEL=error';

  // tini acts on this one whatever its value.
  warn('TINI_KILL_PROCESS_GROUP', () => !origins.signalGroup, group);
  warn('TINI_VERBOSITY', (value) => !origins.logLevel && Number(value) > 1, debug);
  warn('TINI_VERBOSITY', (value) => !origins.logLevel && Number(value) < 1, quiet);
  warn('DUMB_INIT_DEBUG', (value) => !origins.logLevel && value === '1', debug);
  warn('DUMB_INIT_SETSID', (value) => !origins.signalGroup && value !== '0', group);
  warn('DUMB_INIT_SETSID', (value) => settings.signalGroup && value === '0', 'to leave out -g');
}
