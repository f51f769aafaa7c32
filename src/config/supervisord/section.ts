import { toText } from '../bytes.ts';
import { BadValue, type Findings, quote } from '../raw-setting.ts';
import { expand, type Scope } from './expand.ts';
import { type Entry, entryOf, type Sections } from './ini.ts';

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
    if (entry.key === 'command' || entry.key === 'environment') {
      throw new BadEntry(entry.where, `the ${entry.key} ${error.message}`);
    }
    // An indented line below is the usual cause of a value that has a line end, and that line may be an environment.
    const [first = '', second] = entry.text.split('\n');
    const hint = second === undefined ? '' : '. The indented line below is part of this value';
    throw new BadEntry(entry.where, `${quote(first)} ${error.message}${hint}`);
  }
}

/** The values of one section. */
export class SectionReader {
  readonly #sections: Sections;
  readonly #findings: Findings;
  readonly header: string;
  readonly scope: Scope;

  constructor(sections: Sections, header: string, scope: Scope, findings: Findings) {
    this.#sections = sections;
    this.#findings = findings;
    this.header = header;
    this.scope = scope;
  }

  get where(): string {
    return this.#sections.get(this.header)?.where ?? '';
  }

  entry(key: string): Entry | undefined {
    return entryOf(this.#sections, this.header, key);
  }

  /** Undefined if the action threw a BadEntry, which is then reported. */
  attempt<T>(action: () => T): T | undefined {
    try {
      return action();
    } catch (error) {
      if (!(error instanceof BadEntry)) throw error;
      return this.#findings.problemOnce(error.where, error.message);
    }
  }

  /** Undefined if the key is absent, or after reporting a problem. */
  value<T>(key: string, parse: (text: string) => T): T | undefined {
    const entry = this.entry(key);
    return entry && this.attempt(() => reading(entry, () => parse(toText(expand(entry, this.scope)))));
  }
}
