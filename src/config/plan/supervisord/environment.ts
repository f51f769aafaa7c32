// `environment=A="1",B=2`. supervisord reads it with Python's shlex in its non-POSIX mode, which no library has.
import { BadValue } from '../../values/raw-setting.ts';

// A comment, a word (which a comment does not end), a quoted text, or any other character in UTF-8.
const TOKEN = /#[^\n]*|[\w/.+():-](?:[\w/.+():'"-]+|#[^\n]*\n?)*|"[^"]*"|'[^']*'|[\xc0-\xff][\x80-\xbf]*|[^ \t\r\n]/g;

/** Throws a BadValue, which quotes nothing of the text. */
export function parseEnvironment(text: string): ReadonlyMap<string, string> {
  const tokens = (text.match(TOKEN) ?? [])
    .map((token) => (/^["']/.test(token) ? token : token.replace(/#[^\n]*\n?/g, '')))
    .filter(Boolean);
  if (tokens.some((token) => token === '"' || token === "'")) throw new BadValue('has an unclosed quote. Close it');
  const variables = new Map<string, string>();
  // Whatever follows a value counts as the comma.
  for (let at = 0; at < tokens.length; at += 4) {
    const [name = '', equals, value] = tokens.slice(at, at + 3);
    if (equals !== '=' || value === undefined || name.includes('=')) {
      const fix = 'Write NAME="value",OTHER="value", with quotes around any value that is empty or has punctuation';
      throw new BadValue(`is malformed in or just before its variable number ${at / 4 + 1}. ${fix}`);
    }
    variables.set(name, value.replace(/^["']+|(?<!["'])["']+$/g, ''));
  }
  return variables;
}
