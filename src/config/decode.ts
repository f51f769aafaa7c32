/** The text of a config file in UTF-8 or UTF-16, with or without a byte-order mark. Undefined if it is neither. */
export function decode(bytes: Uint8Array): string | undefined {
  const [first, second] = bytes;
  // Without a mark, the first character gives the order away, since it is ASCII in any config file.
  const bigEndian = (first === 0xfe && second === 0xff) || (first === 0 && second !== 0);
  const littleEndian = (first === 0xff && second === 0xfe) || (first !== 0 && second === 0);
  // Node built without ICU decodes only the little-endian form.
  const ordered = bigEndian ? bytes.map((_byte, index) => bytes[index ^ 1] ?? 0) : bytes;
  try {
    const text = new TextDecoder(bigEndian || littleEndian ? 'utf-16le' : 'utf-8', { fatal: true }).decode(ordered);
    return text.includes('\0') ? undefined : text.replace(/\r\n?/g, '\n');
  } catch {
    return undefined;
  }
}

/** Blanks the comments that editors allow in JSON, and keeps every line where it was. */
export function withoutJsonComments(text: string): string {
  if (!/^\s*(\{\s*["/}]|\/[/*])/.test(text)) return text;
  return text.replace(/"(?:[^"\\\n]|\\.)*"?|#.*|(?<!:)\/\/.*|\/\*[^]*?(?:\*\/|$)/g, (token: string) =>
    token.startsWith('/') ? token.replace(/[^\n]/g, ' ') : token,
  );
}
