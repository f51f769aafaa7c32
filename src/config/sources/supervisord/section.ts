import { toText } from '../../values/bytes.ts';
import type { Findings } from '../../values/raw-setting.ts';
import { BadEntry, reading } from '../../plan/supervisord/bad-entry.ts';
import { expand, type Scope } from '../../plan/supervisord/expand.ts';
import { type Entry, entryOf, type Sections } from '../../plan/supervisord/ini.ts';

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

  /** Its own keys, and those of [DEFAULT]. */
  keys(): readonly string[] {
    const keysOf = (header: string): Iterable<string> => this.#sections.get(header)?.entries.keys() ?? [];
    return [...new Set([...keysOf('DEFAULT'), ...keysOf(this.header)])];
  }

  /** The same section, with its problems going elsewhere. */
  reportingTo(findings: Findings): SectionReader {
    return new SectionReader(this.#sections, this.header, this.scope, findings);
  }

  withScope(scope: Scope): SectionReader {
    return new SectionReader(this.#sections, this.header, scope, this.#findings);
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
