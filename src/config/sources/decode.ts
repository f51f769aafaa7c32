import { LARGEST_FILE } from '../values/limits.ts';
import type { Findings } from '../values/raw-setting.ts';

/** The text of a config file in UTF-8 or UTF-16, with or without a byte-order mark. Undefined if it is neither. */
function decode(bytes: Uint8Array): string | undefined {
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

export function textOfFile(file: string, bytes: Uint8Array, findings: Findings): string | undefined {
  if (bytes.length > LARGEST_FILE) {
    return findings.problem(file, 'the file is larger than 1 MiB. Check that it is the right one');
  }
  return decode(bytes) ?? findings.problem(file, 'the file is not UTF-8 or UTF-16. Save it as UTF-8');
}
