// [include]: the files that match, sorted, one level deep.
import { toText } from '../../values/bytes.ts';
import { textOfFile } from '../decode.ts';
import { LARGEST_FILE } from '../../values/limits.ts';
import type { Machine } from '../../plan/machine.ts';
import type { Findings } from '../../values/raw-setting.ts';
import { reading } from '../../plan/supervisord/bad-entry.ts';
import { expand, expandConcealed, type Scope } from '../../plan/supervisord/expand.ts';
import { readIni, type Sections } from '../../plan/supervisord/ini.ts';
import { SectionReader } from './section.ts';

const MOST_FILES = 1000;
const MOST_BYTES = 4 * LARGEST_FILE;

/** Adds their sections. Returns what to say if it turns out that there is no program. */
export function readIncludes(
  sections: Sections,
  scope: Scope,
  machine: Machine,
  findings: Findings,
): string | undefined {
  if (!sections.has('include')) return undefined;
  const section = new SectionReader(sections, 'include', scope, findings);
  const entry = section.entry('files');
  if (!entry)
    return findings.problem(section.where, '[include] names no files. Add a line such as files=conf.d/*.conf');
  const patterns = section.attempt(() => reading(entry, () => toText(expand(entry, scope))))?.match(/\S+/g) ?? [];
  const tooMany = `more than ${MOST_FILES} files are included. Use a narrower pattern`;
  if (patterns.length > MOST_FILES) return findings.problem(entry.where, tooMany);

  const paths: string[] = [];
  for (const pattern of patterns) {
    paths.push(...machine.glob(pattern, entry.source.here, MOST_FILES + 1).toSorted());
    if (paths.length > MOST_FILES) return findings.problem(entry.where, tooMany);
  }
  const isHereSecret = entry.text.includes('%(ENV_');
  let size = 0;
  for (const path of paths) {
    const name = isHereSecret ? path.replace(/.*\//s, '…/') : path;
    const bytes = machine.readFile(path, LARGEST_FILE + 1);
    if (typeof bytes === 'string') {
      findings.problem(entry.where, `cannot read ${name}: ${bytes}. Check its permissions`);
      continue;
    }
    size += bytes.length;
    if (size > MOST_BYTES)
      return findings.problem(entry.where, 'the included files hold over 4 MiB. Use a narrower pattern');
    const before = sections.get('include')?.entries.get('files');
    readIni(
      textOfFile(name, bytes, findings) ?? '',
      { name, here: machine.directoryOf(path), isHereSecret },
      sections,
      findings,
    );
    const nested = sections.get('include')?.entries.get('files');
    if (nested && nested !== before && nested.text !== entry.text) {
      findings.warning(nested.where, 'an included file cannot include others, here or under supervisord. Ignored');
    }
  }
  if (patterns.length === 0 || paths.length > 0) return undefined;
  return `Nothing matches ${toText(expandConcealed(entry, scope))
    .trim()
    .replace(/\s+/g, ' ')
    .slice(0, 200)}, at ${entry.where}`;
}
