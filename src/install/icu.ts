// Blanks the parts of ICU's data in a copy of Node that runagain never reads. The file keeps its size, but zeros cost
// nothing to download. What stays is English, the time zones, and Unicode's own tables.

// A package of ICU's data starts with its header's size, and then this: the magic number, 20 bytes of information,
// little-endian, ASCII, two-byte characters, and version 1 of the format "CmnD".
const SIGNATURE = Buffer.from('\xda\x27\x14\0\0\0\0\0\x02\0CmnD\x01', 'latin1');
// The table of contents is a count, and then the offsets of each item's name and data, from the table's start.
const [COUNT_SIZE, ENTRY_SIZE] = [4, 8];
const ITEM_NAME = /^icudt\d+l\/([\w./@-]+)$/;

const ESSENTIAL = ['zoneinfo64.res', 'root.res', 'en.res'];
const UNNEEDED = [
  // Other languages.
  /(^|\/)(?!en\.res|en_US|res_index)[a-z]{2,3}(_\w+)?\.res$/,
  // Legacy encodings, except for windows-1252, which TextDecoder also uses for latin1.
  /^(?!ibm-5348_).*\.cnv$/,
  // Dictionaries for finding words, transliteration, spelled-out numbers, and the names of characters.
  /\.dict$|^translit\/|^rbnf\/|^unames\.icu$/,
];

interface Item {
  readonly name: string;
  readonly entry: Buffer;
  readonly start: number;
}

/** Undefined unless the table lists well-formed names, with their data in order, and the items that must be there. */
function itemsAt(file: Buffer, table: number): readonly Item[] | undefined {
  const count = table + COUNT_SIZE <= file.length ? file.readUInt32LE(table) : Infinity;
  const tableEnd = table + COUNT_SIZE + count * ENTRY_SIZE;
  if (tableEnd > file.length) return undefined;
  const items: Item[] = [];
  for (let at = table + COUNT_SIZE; at < tableEnd; at += ENTRY_SIZE) {
    const [nameAt, start] = [table + file.readUInt32LE(at), table + file.readUInt32LE(at + 4)];
    const name = ITEM_NAME.exec(file.toString('latin1', nameAt, file.indexOf(0, nameAt)))?.[1];
    if (name === undefined || start < (items.at(-1)?.start ?? tableEnd) || start >= file.length) return undefined;
    items.push({ name, entry: file.subarray(at, at + ENTRY_SIZE), start });
  }
  return ESSENTIAL.every((essential) => items.some(({ name }) => name === essential)) ? items : undefined;
}

/** Changes `node`, and says whether it did. A Node whose data is elsewhere, or not as expected, is left whole. */
export function blankUnneededIcuData(node: Buffer): boolean {
  const signature = node.indexOf(SIGNATURE);
  if (signature < 2 || node.lastIndexOf(SIGNATURE) !== signature) return false;
  const header = signature - 2;
  const table = header + node.readUInt16LE(header);
  const items = itemsAt(node, table);
  if (!items) return false;

  const kept: Buffer[] = [];
  for (const [index, { name, entry, start }] of items.entries()) {
    // The table does not say where the last item ends.
    const end = items[index + 1]?.start;
    if (end !== undefined && UNNEEDED.some((pattern) => pattern.test(name))) node.fill(0, start, end);
    else kept.push(entry);
  }
  // ICU falls back from an item that is not listed, but fails on one that is listed and blank.
  node.writeUInt32LE(kept.length, table);
  Buffer.concat(kept).copy(node, table + COUNT_SIZE);
  return true;
}
