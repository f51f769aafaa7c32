// Finds the texts that came from `%(ENV_X)s` and that a message may repeat: a command's name, a directory, a log file.
import { toText } from '../../values/bytes.ts';
import { MOST_INSTANCES } from '../../values/limits.ts';
import { BadEntry } from '../../plan/supervisord/bad-entry.ts';
import type { Entry } from '../../plan/supervisord/ini.ts';
import type { ProgramSection } from '../../plan/supervisord/plan.ts';
import { concealedFor, expandFor, isNumbered, wordsOf } from '../../plan/supervisord/processes.ts';

type Secret = readonly [real: string, shown: string];

const mayBeSecret = ({ text, source }: Entry): boolean => text.includes('%(ENV_') || source.isHereSecret === true;

/** Null if the command's first word may be shown. */
export function secretProgramOf(section: ProgramSection, instance: number): Secret | null {
  const { command } = section;
  if (!mayBeSecret(command)) return null;
  const concealed = concealedFor(section, instance, command);
  // The first word up to any space, even a quoted one: a variable may hold the quote that closes it.
  const shown = toText(/[^ \t\n]+/.exec(concealed)?.[0] ?? '').replace(/["']/g, '');
  const real = toText(wordsOf(section, instance)[0] ?? '');
  return real === shown || concealed === expandFor(section, instance, command) ? null : [real, shown];
}

/** For every instance that `scale` can reach, if the text has a process's number in it. */
function forInstances(isVarying: boolean, secretOf: (instance: number) => Secret | null): readonly Secret[] {
  const secrets: Secret[] = [];
  try {
    for (let instance = 0; instance < (isVarying ? MOST_INSTANCES : 1); instance++) {
      const secret = secretOf(instance);
      if (!secret || secret[0] === secrets[0]?.[0]) break;
      secrets.push(secret);
    }
  } catch (error) {
    // `scale` refuses an instance whose keys cannot be expanded.
    if (!(error instanceof BadEntry)) throw error;
  }
  return secrets;
}

export function secretsOf(section: ProgramSection): readonly Secret[] {
  const paths = [section.directory, section.stdout.file, section.stderr.file].flatMap((entry) => {
    if (!entry || !mayBeSecret(entry)) return [];
    return forInstances(isNumbered(section, entry), (instance) => [
      toText(expandFor(section, instance, entry)),
      toText(concealedFor(section, instance, entry)),
    ]);
  });
  const programs = forInstances(isNumbered(section, section.command), (instance) => secretProgramOf(section, instance));
  return [...programs, ...paths].filter(([real, shown]) => real !== '' && real !== shown);
}
