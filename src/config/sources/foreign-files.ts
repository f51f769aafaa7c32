// The files of other tools that people give to --config, whose errors as YAML would tell them nothing.

const GUIDE = 'docs/guides/migrating.md';
const CRONTAB_LINE = /^(@[a-z]+|[\d*][\d*,/-]*(\s+[\d*][\d*,/-]*){2}(\s+[\w*,/-]+){2})\s+\S/;
// `worker` is one of our own keys too, but its value is one word.
const PROCFILE_LINE = /^(web|release|clock): *\S|^worker: *[^\s#]+ +[^\s#]/;

/** What the file is and where to read on, or null if it may be one of ours. */
export function foreignKindOf(path: string, text: string): string | null {
  if (/^[ \t{]*["']?programs["']?[ \t]*:/m.test(text)) return null;
  const lines = text.split('\n').filter((line) => !/^\s*(#|$)/.test(line));
  const say = (what: string, anchor: string): string =>
    `this is ${what}, which runagain does not read. See ${GUIDE}#${anchor} for how to translate it`;
  if (/^[ \t]*(module\.exports *=|export default\b|\{?[ \t]*["']?apps["']?[ \t]*:)/m.test(text)) {
    return say('a pm2 file', 'pm2');
  }
  if (CRONTAB_LINE.test(lines.find((line) => !/^\s*\w+\s*=/.test(line))?.trim() ?? ''))
    return say('a crontab', 'a-crontab');
  const isProcfile = /(^|\/)Procfile[^/]*$/.test(path) || lines.some((line) => PROCFILE_LINE.test(line));
  return isProcfile ? say('a Procfile', 'a-procfile') : null;
}
