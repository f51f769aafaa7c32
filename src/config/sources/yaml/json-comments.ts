import type * as Jsonc from 'jsonc-parser';

// The file is then read as YAML, so it may hold what JSON does not: a '…' string, a # comment, or a bare path or URL.
const YAML_ONLY = /'(?:[^']|'')*'|#.*|[^\s,\]}]*?(?=[\s,\]}]|:[\s"'[{]|$)/y;

/** Blanks the comments that editors allow in JSON, and keeps every line where it was. */
export function withoutJsonComments(text: string): string {
  if (!/^\s*(\{\s*["/}]|\/[/*])/.test(text) || !/\/[/*]/.test(text)) return text;
  const scanner = (require('jsonc-parser') as typeof Jsonc).createScanner(text);
  let result = '';
  for (let start = 0; start < text.length; start = scanner.getPosition()) {
    scanner.scan();
    const token = text.slice(start, scanner.getPosition());
    if (/^\/[/*]/.test(token)) {
      result += token.replace(/[^\n]/g, ' ');
    } else if (/^(["\s{}[\]:,]|(true|false|null|-?[\d.]+)$)/.test(token)) {
      result += token;
    } else {
      YAML_ONLY.lastIndex = start;
      const kept = YAML_ONLY.exec(text)?.[0] || token;
      scanner.setPosition(start + kept.length);
      result += kept;
    }
  }
  return result;
}
