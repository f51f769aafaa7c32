import { BadValue, quote } from '../../values/raw-setting.ts';
import type { Entry } from './ini.ts';

const SECRET_KEYS = /^(command|environment|username|password|serverurl|backlog[-_ ]?url|wait[-_ ]?for)$/;

/** A BadValue that knows its entry. */
export class BadEntry extends Error {
  readonly where: string;

  constructor(where: string, message: string) {
    super(message);
    this.where = where;
  }
}

/** Gives a failure its place. A value is quoted as written, so with no variable in it; one that may be secret is not. */
export function reading<T>(entry: Entry, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (!(error instanceof BadValue)) throw error;
    // What looks like an expansion may be a part of the password.
    if (entry.key === 'password' && !entry.text.includes('%(ENV_') && entry.text.includes('%('))
      throw new BadEntry(entry.where, 'the password has a "%(" that cannot be expanded. Write %% for a percent sign');
    if (SECRET_KEYS.test(entry.key)) {
      throw new BadEntry(entry.where, `the ${entry.key} ${error.message}`);
    }
    // An indented line below is the usual cause of a value that has a line end, and that line may be an environment.
    const [first = '', second] = entry.text.split('\n');
    const hint = second === undefined ? '' : '. The indented line below is part of this value';
    throw new BadEntry(entry.where, `${quote(first)} ${error.message}${hint}`);
  }
}
