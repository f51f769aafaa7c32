/** What the user wrote, before it means anything. `where` names the flag, the variable, or the file and line. */
export type RawSetting = RawText | RawList | RawMap;

export interface RawText {
  readonly where: string;
  readonly text: string;
  /** As written, where YAML's `null` or `~` left `text` empty. */
  readonly source?: string;
  /** As written, where variables have been filled in. It is shown in place of `text`. */
  readonly template?: string;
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

const MOST_FINDINGS = 20;
/** A shorter value is more likely a word of the message than a secret. */
const SHORTEST_CONCEALED = 6;

function addTo(list: string[], count: number, text: string): void {
  if (count <= MOST_FINDINGS) list.push(text);
  else if (count === MOST_FINDINGS + 1) list.push(`${list.pop()}. There are more after these ${MOST_FINDINGS}`);
}

export type Severity = 'problem' | 'warning';

/** Collects the first mistakes, so that the user sees them all at once. */
export class Findings {
  readonly problems: string[] = [];
  readonly warnings: string[] = [];
  /** Counts those that are not listed too. */
  problemCount: number = 0;
  #warningCount: number = 0;
  /** For each place, the values that variables have put there, with how each was written. */
  readonly #concealed = new Map<string, Map<string, string>>();

  /** No further problem will be listed, so readers may stop. */
  get isFull(): boolean {
    return this.problemCount > MOST_FINDINGS;
  }

  /** From now on, a finding about `where` shows `written` in place of `value`. */
  conceal(where: string, value: string, written: string): void {
    if (value.length < SHORTEST_CONCEALED) return;
    this.#concealed.set(where, (this.#concealed.get(where) ?? new Map<string, string>()).set(value, written));
  }

  problem(where: string, message: string): undefined {
    addTo(this.problems, ++this.problemCount, this.#textOf(where, message));
    return undefined;
  }

  /** For what several programs or instances may have in common. */
  problemOnce(where: string, message: string): undefined {
    return this.problems.includes(this.#textOf(where, message)) ? undefined : this.problem(where, message);
  }

  /** `describe` is called only while there is room, since finding the nearest name takes time. */
  warning(where: string, describe: string | (() => string)): void {
    if (this.#warningCount > MOST_FINDINGS) return;
    const text = this.#textOf(where, typeof describe === 'string' ? describe : describe());
    if (!this.warnings.includes(text)) addTo(this.warnings, ++this.#warningCount, text);
  }

  #textOf(where: string, message: string): string {
    let shown = message;
    for (const [value, written] of this.#concealed.get(where) ?? []) shown = shown.replaceAll(value, () => written);
    return `${where}: ${shown}`;
  }
}

/** Passes each finding on to `outer`, as a warning if `severity` says so, and reworded by `reword`. */
export class RelayedFindings extends Findings {
  readonly #outer: Findings;
  readonly #severity: Severity;
  readonly #reword: (message: string) => string;

  constructor(outer: Findings, severity: Severity, reword: (message: string) => string = (message) => message) {
    super();
    this.#outer = outer;
    this.#severity = severity;
    this.#reword = reword;
  }

  override problem(where: string, message: string): undefined {
    this.problemCount++;
    if (this.#severity === 'problem') this.#outer.problemOnce(where, this.#reword(message));
    else this.#outer.warning(where, this.#reword(message));
    return undefined;
  }

  override warning(where: string, describe: string | (() => string)): void {
    this.#outer.warning(where, () => this.#reword(typeof describe === 'string' ? describe : describe()));
  }
}

/** A value that cannot be read. The message goes on from the value: `"1,5s" is ambiguous. Write 1.5s`. */
export class BadValue extends Error {}

/** For a URL that stands where none is expected, and would be shown with its password. */
export function withoutUserInfo(text: string): string {
  return text.slice(0, 1000).replace(/(?<=:\/\/)\S*@/g, '…@');
}

export function quote(written: string): string {
  const text = withoutUserInfo(written);
  return JSON.stringify(text.length > 80 ? `${text.slice(0, 80)}…` : text);
}

/** Writes out what a terminal would act on, such as an escape or a line end, so that it stays text on one line. */
export function visible(text: string): string {
  return text.replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu, (control) => {
    const escaped = JSON.stringify(control).slice(1, -1);
    return escaped === control ? `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}` : escaped;
  });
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

/** What to show in place of a value that variables have gone into. A URL's credentials and query are left out. */
export function templateOf(raw: RawSetting): string | undefined {
  if (!('text' in raw) || raw.template === undefined) return undefined;
  return withoutUserInfo(raw.template.trim()).replace(/(?<=:\/\/[^?\s]*)\?\S*/g, '');
}
