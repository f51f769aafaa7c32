// Reads YAML, and so JSON. Every scalar stays text, so `no`, `010` and `1e3` mean what they do in a flag.
import type * as Yaml from 'yaml';
import { withoutJsonComments } from './json-comments.ts';
import { PROGRAM_KEYS } from './program-keys.ts';
import { shellTextOf } from './shell-text.ts';
import type { Layer } from '../../options/resolve.ts';
import { readFields } from '../../values/fields.ts';
import {
  type Findings,
  fold,
  type RawEntry,
  type RawSetting,
  isBlank,
  withoutUserInfo,
} from '../../values/raw-setting.ts';
import { OPTION_KEYS } from '../../options/options.ts';

const MOST_TOKENS = 100_000;
const MOST_VALUES = 20_000;
const DEEPEST = 32;
const MOST_SYNTAX_ERRORS = 5;

class Runaway extends Error {
  readonly offset: number;

  constructor(offset: number, message: string) {
    super(message);
    this.offset = offset;
  }
}

/** Feeds the parser token by token, so that a hostile file is refused before it has cost much. */
function* boundedTokens(yaml: typeof Yaml, text: string): Generator<Yaml.CST.Token> {
  const parser = new yaml.Parser();
  let count = 0;
  for (const lexeme of new yaml.Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > DEEPEST) throw new Runaway(parser.offset, `nesting goes deeper than ${DEEPEST} levels`);
    if (++count > MOST_TOKENS) throw new Runaway(parser.offset, 'the file has far more in it than settings need');
  }
  yield* parser.end();
}

/** YAML's `<<: *other`, with which programs share keys. A map's own keys win, and then those that were merged first. */
function merged(entries: readonly RawEntry[]): readonly RawEntry[] {
  const mapsOf = ({ key, value }: RawEntry): readonly RawSetting[] =>
    key === '<<' ? ('items' in value ? value.items : [value]).filter((each) => 'entries' in each) : [];
  const own = entries.filter((entry) => mapsOf(entry).length === 0);
  const taken = new Set(own.map(({ key }) => key));
  const inherited = entries.flatMap(mapsOf).flatMap((map) => ('entries' in map ? map.entries : []));
  return [...inherited.filter(({ key }) => !taken.has(key) && taken.add(key)), ...own];
}

function toRawSetting(yaml: typeof Yaml, root: unknown, file: string, locate: (offset: number) => string): RawSetting {
  const anchors = new Map<string, RawSetting>();
  const weights = new Map<RawSetting, number>();
  let weight = 0;

  const convert = (node: unknown, offset: number, label: string, shellText?: string): RawSetting => {
    const where = locate(offset) + label;
    const weightBefore = weight;
    if (yaml.isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target && label === ' (schedule)') throw new Runaway(offset, 'a schedule that starts with "*" needs quotes');
      if (!target) throw new Runaway(offset, `the alias *${node.source} has no finished anchor before it`);
      weight += weights.get(target) ?? 0;
      if (weight > MOST_VALUES) throw new Runaway(offset, 'aliases expand to far more than settings need');
      return { ...target, where };
    }
    const startOf = (child: unknown): number => (yaml.isNode(child) ? child.range?.[0] : undefined) ?? offset;
    let raw: RawSetting;
    if (shellText !== undefined) {
      raw = { where, text: shellText };
      weight += shellText.length / 64;
    } else if (yaml.isSeq(node)) {
      raw = { where, items: node.items.map((item) => convert(item, startOf(item), label)) };
    } else if (yaml.isMap(node)) {
      const entries = node.items.map((pair) => {
        const key = yaml.isScalar(pair.key) ? String(pair.key.value) : '';
        const ownLabel = ` (${withoutUserInfo(key).slice(0, 40)})`;
        return {
          key,
          value: convert(pair.value, startOf(pair.key), ownLabel, shellTextOf(yaml, key, pair.value, file)),
        };
      });
      raw = { where, entries: merged(entries) };
    } else {
      const text = yaml.isScalar(node) ? (node.source ?? '') : '';
      const isNull = yaml.isScalar(node) && node.type === 'PLAIN' && /^(~|null)$/i.test(text);
      raw = isNull ? { where, text: '', source: text } : { where, text };
      weight += text.length / 64;
    }
    weight += 1;
    if (yaml.isNode(node) && node.anchor) {
      anchors.set(node.anchor, raw);
      weights.set(raw, weight - weightBefore);
    }
    return raw;
  };
  return convert(root, 0, '');
}

function locator(file: string, text: string, lines: Yaml.LineCounter): (offset: number) => string {
  lines.addNewLine(0);
  for (let end = text.indexOf('\n'); end >= 0; end = text.indexOf('\n', end + 1)) lines.addNewLine(end + 1);
  return (offset) => `${file}:${lines.linePos(offset).line}`;
}

const UNQUOTED_SCHEDULE = /\bschedule: +[*@]/i;

/** The parser's own words mislead where the cause cannot be seen. */
const HIDDEN_CAUSES = [
  [/^```/m, 'is a Markdown code fence. Remove it'],
  [/^ *\u00a0|[:-]\u00a0/m, 'has a no-break space, as text copied from a web page does. Type a plain one'],
  [/^ *\t[ \t]*[\w-]+:/m, 'is indented with a tab. Use spaces'],
  [UNQUOTED_SCHEDULE, 'has a schedule that starts with "*" or "@". Put it in quotes'],
] as const;

/** A value that YAML does not take for text, although its author did. */
const NEEDS_QUOTES = /^[ -]*[\w-]+: +(?:[^\s"'[{#].*:(?: |$)|[>|] *[^\s\d#+-]|\[ .* \] *[&|;])/;

function complaintOf(text: string, offset: number, message: string): string {
  // The parser may go on to quote the file, which can hold secrets.
  const complaint = message.replace(/: ".*/s, '').slice(0, 200);
  for (const [pattern, cause] of HIDDEN_CAUSES) {
    const found = text.search(pattern);
    if (found >= 0) return `${complaint}. Line ${text.slice(0, found).split('\n').length} ${cause}`;
  }
  const start = text.lastIndexOf('\n', offset) + 1;
  const [line = ''] = text.slice(start, start + 500).split('\n');
  return `${complaint}. Correct that line${NEEDS_QUOTES.test(line) ? ': if its value is one text, put it in quotes' : ''}`;
}

function parse(file: string, text: string, findings: Findings): RawSetting | undefined {
  const yaml = require('yaml') as typeof Yaml;
  const locate = locator(file, text, new yaml.LineCounter());
  try {
    const composer = new yaml.Composer({ schema: 'failsafe', uniqueKeys: false });
    const documents = [...composer.compose(boundedTokens(yaml, text), true, text.length)];
    const errors = documents.flatMap((document) => document.errors);
    // One slip can make several errors in its line.
    const firsts = errors.filter(({ pos }, at) => at === 0 || locate(pos[0]) !== locate(errors[at - 1]?.pos[0] ?? 0));
    for (const { pos, message } of firsts.slice(0, MOST_SYNTAX_ERRORS)) {
      findings.problem(locate(pos[0]), `not valid YAML or JSON: ${complaintOf(text, pos[0], message)}`);
    }
    if (errors.length > 0) return undefined;
    const [first, second] = documents.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
    if (second) return findings.problem(locate(second.range[0]), 'a second document starts here. Keep only one');
    return first && toRawSetting(yaml, first.contents, text, locate);
  } catch (error) {
    if (!(error instanceof Runaway)) throw error;
    return findings.problem(locate(error.offset), `${error.message}. Write the settings out plainly`);
  }
}

export interface Document {
  readonly layer: Layer;
  readonly programs: RawSetting | undefined;
}

export function readDocument(file: string, text: string, findings: Findings): Document {
  const root = parse(file, withoutJsonComments(text), findings);
  if (!root || isBlank(root)) return { layer: {}, programs: undefined };
  const isMisplaced = ({ key }: RawEntry): boolean =>
    Object.keys(PROGRAM_KEYS).some((name) => fold(name) === fold(key));
  for (const { key, value } of 'entries' in root ? root.entries.filter(isMisplaced) : []) {
    findings.problem(value.where, `${key} belongs to one program. Put it under "programs:" and a program's name`);
  }
  const rest = 'entries' in root ? { ...root, entries: root.entries.filter((entry) => !isMisplaced(entry)) } : root;
  const fields = readFields(rest, [...OPTION_KEYS, 'programs', '$schema'], findings, { rule: 'rules' }) ?? {};
  const given: typeof fields = Object.fromEntries(Object.entries(fields).filter(([, raw]) => !isBlank(raw)));
  const { programs, $schema: _forEditors, ...layer } = given;
  return { layer, programs };
}
