type Rows = readonly (readonly string[])[];

const GAP = '  ';
const NARROWEST_COLUMN = 12;

/** Breaks only at spaces, so that a path or a key can be copied whole. `width` is at least the longest word's. */
function wrap(cell: string, width: number): readonly string[] {
  if (cell.length <= width) return [cell];
  return (cell.match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)`, 'gs')) ?? []).map((line) => line.trimEnd());
}

const longest = (texts: readonly string[]): number => texts.reduce((most, { length }) => Math.max(most, length), 0);

/** Narrows the widest columns until the table fits, as far as their words allow. */
function widthsOf(rows: Rows, most: number): readonly number[] {
  const columns = (rows[0] ?? []).map((_cell, column) => {
    const cells = rows.map((row) => row[column] ?? '');
    return { whole: longest(cells), word: longest(cells.flatMap((cell) => cell.split(/\s/))) };
  });
  const widthsAt = (limit: number): readonly number[] =>
    columns.map(({ whole, word }) => Math.min(whole, Math.max(word, limit)));
  const fits = (limit: number): boolean =>
    widthsAt(limit).reduce((total, width) => total + GAP.length + width, -GAP.length) <= most;
  let limit = most;
  while (limit > NARROWEST_COLUMN && !fits(limit)) limit--;
  return widthsAt(limit);
}

/** A cell that does not fit in `most` columns goes on in the lines below. */
export function table(rows: Rows, most: number = Infinity): string {
  const widths = widthsOf(rows, most);
  const lines = rows.flatMap((row) => {
    const cells = row.map((cell, column) => wrap(cell, widths[column] ?? Infinity));
    return Array.from({ length: Math.max(1, ...cells.map(({ length }) => length)) }, (_each, line) =>
      cells.map((parts, column) => (parts[line] ?? '').padEnd(widths[column] ?? 0)).join(GAP),
    );
  });
  return lines.map((text) => `${text.trimEnd()}\n`).join('');
}
