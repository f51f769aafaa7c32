// A command's words and variables are latin1 strings, one character a byte, so that what is not UTF-8 survives.

export function toBytes(text: string): string {
  return Buffer.from(text).toString('latin1');
}

export function toText(bytes: string): string {
  return Buffer.from(bytes, 'latin1').toString();
}
