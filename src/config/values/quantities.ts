// Strict on purpose: lenient parsers read "10Mi" as 10 bytes and "1,5s" as 15 seconds.
import { BadValue } from './raw-setting.ts';

const NUMBER = String.raw`(?:\d+(?:\.\d+)?|\.\d+)`;
const MILLISECONDS: Readonly<Record<string, number>> = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };
const LONGEST_MS = 3650 * 86_400_000;
const SIZE_PREFIXES = 'KMGT';

function refuseCommaAndSign(text: string, example: string): void {
  if (/\d,\d/.test(text)) {
    throw new BadValue(`is ambiguous. Write decimals with a point, as in ${example}, and thousands with no separator`);
  }
  if (text.startsWith('-')) throw new BadValue('is negative. Use a value of 0 or more');
}

/** Helm writes 536870912 as 5.36870912e+08. Beyond 16 digits, a number may have been rounded on its way here. */
export function withoutExponent(text: string): string {
  const isExponentForm = /^\d+(\.\d+)?e[-+]?\d{1,3}$/i.test(text) && text.replace(/\.|e.*/gi, '').length <= 16;
  const value = Number(text);
  const isExact = value <= Number.MAX_SAFE_INTEGER && (value > 0 || /^[0.]+e/i.test(text));
  return isExponentForm && isExact ? String(value) : text;
}

export function parseDuration(written: string): number {
  // Tools always sign an exponent. Among units that are letters, "1e3" is more likely a slip.
  const text = /e[-+]/i.test(written) ? withoutExponent(written) : written;
  refuseCommaAndSign(text, '1.5s');
  const total = new RegExp(`^${NUMBER}$`).test(text) ? Number(text) * 1000 : sumOfParts(text.toLowerCase());
  if (total > LONGEST_MS) throw new BadValue('is too long. Use 3650d at most');
  if (total > 0 && total < 1) throw new BadValue('is too short to measure. Use 1ms or more');
  return Math.round(total);
}

function sumOfParts(text: string): number {
  let total = 0;
  let length = 0;
  let previousUnit = Infinity;
  for (const [part, amount, unitName = ''] of text.matchAll(new RegExp(`(${NUMBER})\\s*(ms|[dhms])\\s*`, 'gy'))) {
    const unit = MILLISECONDS[unitName] ?? Infinity;
    if (unit >= previousUnit) break;
    total += Number(amount) * unit;
    length += part.length;
    previousUnit = unit;
  }
  if (length === 0 || length < text.length) {
    throw new BadValue('is not a duration. Write it like 500ms, 30s, 1m30s, 2h or 1d');
  }
  return total;
}

export function printDuration(milliseconds: number): string {
  let rest = Math.round(milliseconds);
  if (rest < 1000) return rest === 0 ? '0s' : `${rest}ms`;
  let text = '';
  for (const name of ['d', 'h', 'm']) {
    const unit = MILLISECONDS[name] ?? 1;
    if (rest >= unit) text += `${Math.floor(rest / unit)}${name}`;
    rest %= unit;
  }
  return rest > 0 ? `${text}${rest / 1000}s` : text;
}

export function parseSize(written: string): number {
  const text = withoutExponent(written);
  refuseCommaAndSign(text, '1.5Gi');
  const [, amount, prefix = '', binary] = new RegExp(`^(${NUMBER})\\s*(?:([kmgt])(i)?)?b?$`, 'i').exec(text) ?? [];
  if (amount === undefined) throw new BadValue('is not a size. Write it like 512Mi, 512M, 1.5Gi or a number of bytes');
  if (text.endsWith('m')) {
    throw new BadValue(`is ambiguous: Kubernetes reads "m" as thousandths. Write ${amount}Mi or ${amount}M`);
  }
  const power = prefix === '' ? 0 : SIZE_PREFIXES.indexOf(prefix.toUpperCase()) + 1;
  const bytes = Number(amount) * (binary ? 1024 : 1000) ** power;
  if (power === 0 && !Number.isInteger(bytes)) throw new BadValue(`has no unit. Add one, as in ${amount}Gi`);
  if (bytes > 1024 ** 5) throw new BadValue('is too large. Use 1024Ti at most');
  return Math.round(bytes);
}

export function printSize(bytes: number): string {
  for (let power = SIZE_PREFIXES.length; power > 0 && bytes > 0; power--) {
    if (bytes % 1024 ** power === 0) return `${bytes / 1024 ** power}${SIZE_PREFIXES[power - 1]}i`;
    if (bytes % 1000 ** power === 0) return `${bytes / 1000 ** power}${SIZE_PREFIXES[power - 1]}`;
  }
  return String(bytes);
}

export function parsePercent(written: string): number {
  const text = withoutExponent(written);
  refuseCommaAndSign(text, '2.5%');
  const [, amount, sign] = new RegExp(`^(${NUMBER})\\s*(%)?$`).exec(text) ?? [];
  if (amount === undefined) throw new BadValue('is not a percentage. Write it like 10%');
  const percent = Number(amount);
  if (!sign && percent > 0 && percent < 1) {
    throw new BadValue(`is ambiguous. Write ${Number((percent * 100).toPrecision(12))}% or ${percent}%`);
  }
  if (percent > 100) throw new BadValue('is out of range. Use 0% to 100%');
  return percent;
}

export function parseWholeNumber(written: string, lowest: number, highest: number): number {
  const text = withoutExponent(written);
  const range = highest === Number.MAX_SAFE_INTEGER ? `of ${lowest} or more` : `from ${lowest} to ${highest}`;
  if (!/^[-+]?\d+(\.0)?$/.test(text)) throw new BadValue(`is not a whole number. Use one ${range}`);
  const value = Number(text);
  if (value < lowest || value > highest) throw new BadValue(`is out of range. Use a whole number ${range}`);
  // Not -0.
  return value || 0;
}
