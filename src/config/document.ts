// Reads YAML, and so JSON. Every scalar stays text, so `no`, `010` and `1e3` mean what they do in a flag.
import type * as Yaml from 'yaml';
import { decode, withoutJsonComments } from './decode.ts';
import { readFields } from './fields.ts';
import { type Findings, type RawSetting, isBlank } from './raw-setting.ts';
import { OPTION_KEYS, type OptionKey } from './options.ts';

export const LARGEST_FILE = 1024 * 1024;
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

function toRawSetting(yaml: typeof Yaml, root: unknown, locate: (offset: number) => string): RawSetting {
  const anchors = new Map<string, RawSetting>();
  const weights = new Map<RawSetting, number>();
  let weight = 0;

  const convert = (node: unknown, offset: number, label: string): RawSetting => {
    const where = locate(offset) + label;
    const weightBefore = weight;
    if (yaml.isAlias(node)) {
      const target = anchors.get(node.source);
      if (!target) throw new Runaway(offset, `the alias *${node.source} has no finished anchor before it`);
      weight += weights.get(target) ?? 0;
      if (weight > MOST_VALUES) throw new Runaway(offset, 'aliases expand to far more than settings need');
      return { ...target, where };
    }
    const startOf = (child: unknown): number => (yaml.isNode(child) ? child.range?.[0] : undefined) ?? offset;
    let raw: RawSetting;
    if (yaml.isSeq(node)) {
      raw = { where, items: node.items.map((item) => convert(item, startOf(item), label)) };
    } else if (yaml.isMap(node)) {
      const entries = node.items.map((pair) => {
        const key = yaml.isScalar(pair.key) ? String(pair.key.value) : '';
        return { key, value: convert(pair.value, startOf(pair.key), ` (${key.slice(0, 40)})`) };
      });
      raw = { where, entries };
    } else {
      const text = yaml.isScalar(node) ? (node.source ?? '') : '';
      const isNull = yaml.isScalar(node) && node.type === 'PLAIN' && /^(~|null)$/i.test(text);
      raw = { where, text: isNull ? '' : text };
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

function parse(file: string, text: string, findings: Findings): RawSetting | undefined {
  const yaml = require('yaml') as typeof Yaml;
  const locate = locator(file, text, new yaml.LineCounter());
  try {
    const composer = new yaml.Composer({ schema: 'failsafe', uniqueKeys: false });
    const documents = [...composer.compose(boundedTokens(yaml, text), true, text.length)];
    const errors = documents.flatMap((document) => document.errors);
    for (const { pos, message } of errors.slice(0, MOST_SYNTAX_ERRORS)) {
      findings.problem(locate(pos[0]), `not valid YAML or JSON: ${message.slice(0, 200)}. Correct that line`);
    }
    if (errors.length > 0) return undefined;
    const [first, second] = documents.filter(({ contents }) => contents && contents.range[1] > contents.range[0]);
    if (second) return findings.problem(locate(second.range[0]), 'a second document starts here. Keep only one');
    return first && toRawSetting(yaml, first.contents, locate);
  } catch (error) {
    if (!(error instanceof Runaway)) throw error;
    return findings.problem(locate(error.offset), `${error.message}. Write the settings out plainly`);
  }
}

export function readDocument(
  file: string,
  bytes: Uint8Array,
  findings: Findings,
): Partial<Record<OptionKey, RawSetting>> {
  const text = bytes.length > LARGEST_FILE ? undefined : decode(bytes);
  if (text === undefined) {
    const tooLarge = 'the file is larger than 1 MiB. Check that it is the right one';
    findings.problem(
      file,
      bytes.length > LARGEST_FILE ? tooLarge : 'the file is not UTF-8 or UTF-16. Save it as UTF-8',
    );
    return {};
  }
  const root = parse(file, withoutJsonComments(text), findings);
  if (!root || isBlank(root)) return {};
  const fields = readFields(root, [...OPTION_KEYS, '$schema'], findings, { rule: 'rules' }) ?? {};
  return Object.fromEntries(Object.entries(fields).filter(([key, raw]) => key !== '$schema' && !isBlank(raw)));
}
