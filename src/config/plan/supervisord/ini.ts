// Python's configparser, as supervisord sets it up. No INI library has its rules: ":" as well as "=", values continued
// by indentation, comments that start inside quotes, and quotes that stay in the value.
import type { Findings } from '../../values/raw-setting.ts';

export interface IniFile {
  /** What messages call the file. */
  readonly name: string;
  /** Its directory, for `%(here)s`. */
  readonly here: string;
  /** It was included by way of a variable, so its directory must not be shown. */
  readonly isHereSecret?: boolean;
}

export interface Entry {
  readonly key: string;
  /** File, line and key. */
  readonly where: string;
  readonly source: IniFile;
  text: string;
}

export interface Section {
  readonly where: string;
  readonly entries: Map<string, Entry>;
}

/** By header, in the order in which they first appear. */
export type Sections = Map<string, Section>;

export function isSupervisordFile(text: string): boolean {
  const firstLine = /^[ \t]*[^\s;#].*/m.exec(text)?.[0] ?? '';
  return /^\s*\[[\w:-][^,"\]]*\]/.test(firstLine) || /^\[(supervisord\]|include\]|program:)/m.test(text);
}

/** Adds to the sections: one that is repeated merges with the first, and the last value of a key wins. */
export function readIni(text: string, source: IniFile, sections: Sections, findings: Findings): void {
  let section: Section | undefined;
  let entry: Entry | undefined;
  let entryIndent = 0;
  let lineEnds = '\n';
  for (const [index, line] of text.split('\n').entries()) {
    if (findings.isFull) return;
    const content = line.replace(/(^|\s)[;#].*/s, '').trim();
    if (line.trim() === '') lineEnds += '\n';
    if (content === '') continue;

    const where = `${source.name}:${index + 1}`;
    const indent = line.search(/\S/);
    const header = /^\[(.+)\]/s.exec(content)?.[1];
    const delimiter = content.search(/[=:]/);
    if (entry && indent > entryIndent) {
      entry.text += lineEnds + content;
    } else if (header !== undefined) {
      section = sections.get(header) ?? { where, entries: new Map() };
      sections.set(header, section);
      entry = undefined;
    } else if (content.startsWith('[')) {
      findings.problem(where, 'this section header is not closed. Write it like [program:worker]');
      section = { where, entries: new Map() };
    } else if (!section) {
      findings.problem(where, 'this line comes before any section. Put a header such as [program:worker] above it');
    } else if (delimiter < 1) {
      findings.problem(
        where,
        'this line is not KEY=VALUE. Indent it to continue the value above, or start it with ";"',
      );
    } else {
      const key = content.slice(0, delimiter).trim().toLowerCase();
      entry = { key, where: `${where} (${key.slice(0, 40)})`, source, text: content.slice(delimiter + 1).trim() };
      section.entries.set(key, entry);
      entryIndent = indent;
    }
    lineEnds = '\n';
  }
}

/** A section's entry, or else that of [DEFAULT]. */
export function entryOf(sections: Sections, header: string, key: string): Entry | undefined {
  const own = sections.get(header)?.entries;
  return own && (own.get(key) ?? sections.get('DEFAULT')?.entries.get(key));
}
