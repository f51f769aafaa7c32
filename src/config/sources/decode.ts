import { LARGEST_FILE } from '../values/limits.ts';
import type { Findings } from '../values/raw-setting.ts';

export type Decoded = { readonly text: string } | { readonly problem: string };

function encodingOf([first, second]: Uint8Array): string {
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : 'utf-8';
}

/** The text of a file in UTF-8, or in UTF-16 with a byte-order mark. Its lines end in LF. */
export function decode(bytes: Uint8Array): Decoded {
  if (bytes.length > LARGEST_FILE) return { problem: 'the file is larger than 1 MiB. Check that it is the right one' };
  const hasNul = { problem: 'the file has NUL bytes, as UTF-16 with no byte-order mark does. Save it as UTF-8' };
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return text.includes('\0') ? hasNul : { text: text.replace(/\r\n?/g, '\n') };
  } catch {
    return bytes.includes(0) ? hasNul : { problem: 'the file is not UTF-8 or UTF-16. Save it as UTF-8' };
  }
}

export function textOfFile(file: string, bytes: Uint8Array, findings: Findings): string | undefined {
  const decoded = decode(bytes);
  return 'text' in decoded ? decoded.text : findings.problem(file, decoded.problem);
}
