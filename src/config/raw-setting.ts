/** What the user wrote, before it means anything. `where` names the flag, the variable, or the file and line. */
export type RawSetting = RawText | RawList | RawMap;

export interface RawText {
  readonly where: string;
  readonly text: string;
}

export interface RawList {
  readonly where: string;
  readonly items: readonly RawSetting[];
}

export interface RawMap {
  readonly where: string;
  readonly entries: readonly RawEntry[];
}

export interface RawEntry {
  readonly key: string;
  readonly value: RawSetting;
}

/** Collects every mistake, so that the user sees them all at once. */
export class Findings {
  readonly problems: string[] = [];
  readonly warnings: string[] = [];

  problem(where: string, message: string): undefined {
    this.problems.push(`${where}: ${message}`);
    return undefined;
  }

  warning(where: string, message: string): void {
    this.warnings.push(`${where}: ${message}`);
  }
}

/** A value that cannot be read. The message goes on from the value: `"1,5s" is ambiguous. Write 1.5s`. */
export class BadValue extends Error {}

export function quote(text: string): string {
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

/** Docker's env files keep the quotes that a shell would remove. */
export function unquote(text: string): string {
  const trimmed = text.trim();
  return /^("[^"]*"|'[^']*')$/.test(trimmed) ? trimmed.slice(1, -1).trim() : trimmed;
}

/** Makes `on-failure`, `on_failure` and `OnFailure` one word. */
export function fold(word: string): string {
  return word.toLowerCase().replace(/[-_\s]/g, '');
}

export function isBlank(raw: RawSetting): boolean {
  return 'text' in raw && unquote(raw.text) === '';
}
