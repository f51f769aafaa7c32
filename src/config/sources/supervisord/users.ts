// Once supervisord has become the `user` of [supervisord], it can start no program as anyone else.
import type { Machine } from '../../plan/machine.ts';
import type { Findings } from '../../values/raw-setting.ts';
import type { Resolved } from '../../options/resolve.ts';

const LARGEST_PASSWD = 16 * 1024 * 1024;

/** A user's number, or else the name that the image does not know. */
export function userIds(machine: Machine): (user: string) => string {
  let entries: readonly (readonly string[])[] | undefined;
  return (user) => {
    if (!entries) {
      const bytes = machine.readFile('/etc/passwd', LARGEST_PASSWD);
      const text = typeof bytes === 'string' ? '' : Buffer.from(bytes).toString();
      entries = text.split('\n').map((line) => line.trim().split(':'));
    }
    return (entries.find(([name]) => name === user)?.[2] ?? (user === 'root' ? '0' : user)).replace(/^0+(?=\d)/, '');
  };
}

export interface Confined {
  readonly resolved: Resolved;
  readonly startRefusal: string | null;
}

/** `supervisor` has the settings with the `user` of [supervisord], if that section names one. */
export function confine(
  program: Resolved,
  supervisor: Resolved | null,
  idOf: (user: string) => string,
  findings: Findings,
): Confined {
  const [own, outer] = [program.settings.user, supervisor?.settings.user ?? null];
  if (!supervisor || own === null || outer === null || own === outer || [idOf(own), '0'].includes(idOf(outer))) {
    return { resolved: program, startRefusal: null };
  }
  const shown = ({ templates, settings }: Resolved): string => templates?.user ?? settings.user ?? '';
  const why = `[supervisord] has user=${shown(supervisor)}, who cannot start a program as ${shown(program)}`;
  const fix = 'Remove one of the two user keys';
  findings.warning(program.origins.user ?? '', `${why}, so each start will fail, as under supervisord. ${fix}`);
  return {
    // The program's hooks must not get the privilege either.
    resolved: {
      settings: { ...program.settings, user: outer },
      origins: { ...program.origins, user: supervisor.origins.user },
      templates: { ...program.templates, user: supervisor.templates?.user },
    },
    startRefusal: `${why}. ${fix}`,
  };
}
