// Hides secrets in an excerpt of output, before it goes where more people can read it than can read the logs.
import { printable, utf8Size } from './excerpt.ts';

const MASK = '***';
/** A shorter value, such as `null` or `false`, is more likely a word of the error than a secret. */
const SHORTEST_SECRET = 6;
/** This much of a secret is hidden where the text begins or ends inside it. */
const SHORTEST_PART = 3;
/** A URL's user that is this long, and has no password, is a token. */
const SHORTEST_TOKEN = 20;
/** The last 8 KiB of each stream are kept, so output of about that size has lost its start. */
const SHORTEST_CUT_OUTPUT = 8000;
/** PHP's stack traces show this much of an argument, and then "...". */
const SHOWN_BY_PHP = 15;

const SECRET_NAME =
  /PASSW(OR)?D|PASSPHRASE|SECRET|CREDENTIAL|(TOKEN|KEY|SALT|PEPPER|JWT|WEBHOOK)S?(?![A-Z])|(?<![A-Z])PASS(?![A-Z])|_PWD?$|(?<![A-Z])AUTH(ORIZATION)?$/i;
/** As in POSTGRES_PASSWORD_FILE, whose path an error may need to name. */
const PATH_VARIABLE = /^[^=]*_(FILE|PATH|DIR)=\.{0,2}\//i;

/** From its first character up to, but not including, the second. */
type Span = readonly [from: number, to: number];

// PHP's JSON writes each slash as \/.
const AFTER_SCHEME = /:\\?\/\\?\//g;
const PARAMETER = /(?<=[?&;](?:\w{0,20}(?:password|secret|token)|pwd|pass|(?:api_?)?key|sig)=)[^\s&;"'<>]+/gi;

/** The password in what follows a URL's `://`. It may hold a raw "@" or "/", since people do write those. */
function passwordIn(rest: string): Span | null {
  const end = rest.lastIndexOf('@');
  const login = rest.slice(0, Math.max(0, end));
  const user = /^[^:/[]*/.exec(login)?.[0] ?? '';
  if (user === login) return user.length >= SHORTEST_TOKEN ? [0, end] : null;
  // A port and then a path, as in http://registry:4873/@scope/name, is no password.
  const isPassword = /^:(?!\d{1,5}\\?[/?#]|$)/.test(login.slice(user.length));
  return isPassword ? [user.length + 1, end] : null;
}

function passwordsInUrls(text: string): readonly Span[] {
  const marks = [...text.matchAll(AFTER_SCHEME)];
  const inLogins = marks.flatMap((mark, at): Span[] => {
    const start = mark.index + mark[0].length;
    const span = passwordIn(/^[^\s"<>]*/.exec(text.slice(start, marks[at + 1]?.index))?.[0] ?? '');
    return span ? [[start + span[0], start + span[1]]] : [];
  });
  return inLogins.concat(Array.from(text.matchAll(PARAMETER), ({ index, 0: value }) => [index, index + value.length]));
}

function orItself(convert: (text: string) => string, text: string): string {
  try {
    return convert(text);
  } catch {
    return text;
  }
}

/** The ways in which a program is likely to print a secret. Each line counts alone, since a logger may prefix it. */
function spellingsOf(secret: string): readonly string[] {
  const plain = [secret, orItself(decodeURIComponent, secret), secret.replace(/^(["'])(.*)\1$/s, '$2')];
  return [...new Set(plain)]
    .flatMap((text) => printable(text).split('\n'))
    .map((line) => line.trim())
    .filter((line) => line.length >= SHORTEST_SECRET)
    .flatMap((line) => {
      const inJson = JSON.stringify(line).slice(1, -1);
      const cutByPhp = line.length > SHOWN_BY_PHP ? `${line.slice(0, SHOWN_BY_PHP)}...` : line;
      return [line, inJson, inJson.replaceAll('/', '\\/'), orItself(encodeURIComponent, line), cutByPhp];
    });
}

/** The texts to hide, given `NAME=value` entries. */
export function secretsIn(entries: readonly string[]): readonly string[] {
  const secrets = entries.flatMap((entry) => {
    const name = entry.slice(0, Math.max(0, entry.indexOf('=')));
    const value = entry.slice(name.length + 1);
    const inUrls = passwordsInUrls(value).map((span) => value.slice(...span));
    return SECRET_NAME.test(name) && !PATH_VARIABLE.test(entry) ? [value, ...inUrls] : inUrls;
  });
  return [...new Set([...new Set(secrets)].flatMap(spellingsOf))];
}

/** The length of the longest end of `first` that `second` begins with, or 0 if that is too short to count. */
function overlapOf(first: string, second: string): number {
  const start = second.slice(0, SHORTEST_PART);
  if (start.length < SHORTEST_PART) return 0;
  let at = first.indexOf(start, first.length - second.length);
  while (at >= 0 && !second.startsWith(first.slice(at))) at = first.indexOf(start, at + 1);
  return at < 0 ? 0 : first.length - at;
}

/**
 * Gives the text as `printable` does, with `***` for each secret and each URL's password. The text is the end of some
 * output, of a few kilobytes at most, so the time is linear in the size of the secrets.
 */
export function hideSecrets(output: string, secrets: readonly string[]): string {
  // A character that the cut went through is no part of any secret's text.
  const text = printable(output).replace(/^\ufffd|\ufffd$/g, '');
  const [isStartCut, isEndCut] = [utf8Size(output) >= SHORTEST_CUT_OUTPUT, !output.endsWith('\n')];
  const isHidden = new Uint8Array(text.length);
  const hide = (from: number, to: number): unknown => isHidden.fill(1, from, to);
  for (const [from, to] of passwordsInUrls(text)) hide(from, to);
  for (const secret of secrets) {
    for (let at = text.indexOf(secret); at >= 0; at = text.indexOf(secret, at + secret.length)) {
      // The last one that overlaps this one covers all that do.
      hide(at, text.lastIndexOf(secret, at + secret.length - 1) + secret.length);
    }
    if (isStartCut) hide(0, overlapOf(secret, text));
    if (isEndCut) hide(text.length - overlapOf(text, secret), text.length);
  }
  // It may begin inside a URL that no variable holds.
  if (isStartCut) hide(0, /^[^\s"<>]*(?=@)/.exec(text)?.[0].length ?? 0);
  let shown = '';
  for (let at = 0; at < text.length; at++) shown += isHidden[at] ? (isHidden[at - 1] ? '' : MASK) : text[at];
  return shown;
}
