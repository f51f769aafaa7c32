// Writes XML-RPC. The layout of lines is Python's, since scripts that have no XML parser grep for it.
import { Fault, isList, type Value } from '../faults.ts';

const DECLARATION = "<?xml version='1.0'?>\n";
// A replacement takes tens of bytes for each match until it is done, and a log can be megabytes of NULs.
const SLICE = 16 * 1024;

/** XML, or a long text that has yet to be escaped. */
export type Piece = string | { readonly unescaped: string };

/** XML cannot hold most control characters, not even as references, and logs are full of colour codes. */
function escaped(text: string): string {
  if (!/[&<>]|[^\t\n\u0020-\ufffd]/.test(text)) return text;
  return (
    text
      .split('&')
      .join('&amp;')
      .split('<')
      .join('&lt;')
      .split('>')
      .join('&gt;')
      // A parser would turn a bare carriage return into a line feed.
      .split('\r')
      .join('&#13;')
      .replace(/[^\t\n\u0020-\ufffd]+/g, (run) => '\ufffd'.repeat(run.length))
  );
}

/** The XML in parts, none of which ends within a character. */
export function* textsOf(pieces: readonly Piece[]): Generator<string> {
  for (const piece of pieces) {
    if (typeof piece === 'string') {
      yield piece;
      continue;
    }
    const text = piece.unescaped;
    for (let from = 0, to = 0; from < text.length; from = to) {
      to = from + SLICE + Number((text.codePointAt(from + SLICE - 1) ?? 0) > 0xffff);
      yield escaped(text.slice(from, to));
    }
  }
}

class Writer {
  readonly #pieces: Piece[] = [];
  #xml = DECLARATION;

  add(xml: string): this {
    this.#xml += xml;
    if (this.#xml.length > SLICE) this.#pieces.push(this.#takeXml());
    return this;
  }

  value(value: Value): this {
    if (typeof value === 'string') return this.add('<value><string>').#text(value).add('</string></value>\n');
    if (typeof value === 'number') return this.add(`<value><int>${value}</int></value>\n`);
    if (typeof value === 'boolean') return this.add(`<value><boolean>${Number(value)}</boolean></value>\n`);
    if (isList(value)) {
      this.add('<value><array><data>\n');
      for (const each of value) this.value(each);
      return this.add('</data></array></value>\n');
    }
    this.add('<value><struct>\n');
    for (const [name, member] of Object.entries(value))
      this.add(`<member>\n<name>${escaped(name)}</name>\n`)
        .value(member)
        .add('</member>\n');
    return this.add('</struct></value>\n');
  }

  parameters(values: readonly Value[]): this {
    this.add('<params>\n');
    for (const value of values) this.add('<param>\n').value(value).add('</param>\n');
    return this.add('</params>\n');
  }

  end(): readonly Piece[] {
    return [...this.#pieces, this.#takeXml()];
  }

  #text(text: string): this {
    if (text.length <= SLICE / 8) return this.add(escaped(text));
    this.#pieces.push(this.#takeXml(), { unescaped: text });
    return this;
  }

  #takeXml(): string {
    const xml = this.#xml;
    this.#xml = '';
    return xml;
  }
}

export function writeCall(method: string, values: readonly Value[]): string {
  const writer = new Writer().add(`<methodCall>\n<methodName>${escaped(method)}</methodName>\n`);
  return [...textsOf(writer.parameters(values).add('</methodCall>\n').end())].join('');
}

export function writeResponse(answer: Value | Fault): readonly Piece[] {
  const writer = new Writer().add('<methodResponse>\n');
  if (answer instanceof Fault)
    writer.add('<fault>\n').value({ faultCode: answer.faultCode, faultString: answer.message }).add('</fault>\n');
  else writer.parameters([answer]);
  return writer.add('</methodResponse>\n').end();
}
