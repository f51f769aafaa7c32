type Rows = readonly (readonly string[])[];

const GAP = '  ';
const NARROWEST_COLUMN = 8;

/** Breaks at spaces, and inside a word only if that is too long by itself. */
function wrap(cell: string, width: number): readonly string[] {
  if (cell.length <= width) return [cell];
  return (cell.match(new RegExp(`\\S.{0,${width - 1}}(?= |$)|\\S{1,${width}}`, 'gsu')) ?? []).map((line) =>
    line.trimEnd(),
  );
}

/** Narrows the widest columns until the table fits. */
function widthsOf(rows: Rows, most: number): readonly number[] {
  const widths = rows[0]?.map((_cell, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0))) ?? [];
  const totalAt = (limit: number): number =>
    widths.reduce((total, width) => total + Math.min(width, limit) + GAP.length, -GAP.length);
  let limit = Math.min(most, Math.max(...widths));
  while (limit > NARROWEST_COLUMN && totalAt(limit) > most) limit--;
  return widths.map((width) => Math.min(width, limit));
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
