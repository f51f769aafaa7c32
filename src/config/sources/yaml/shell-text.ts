// Gives a shell command back the punctuation that YAML takes for its own.
import type * as Yaml from 'yaml';
import { optionOf } from '../../options/names.ts';
import { OPTION_KEYS } from '../../options/options.ts';
import { fold } from '../../values/raw-setting.ts';

const SHELL_KEYS = new Set(OPTION_KEYS.filter((key) => optionOf(key).placeholder === 'CMD').map(fold));
// No command starts like this, so it is not a list of one command.
const SHELL_TEST = /^\[ +(?:[-!]|\S+ +(?:!?=|-(?:eq|ne|[gl][te])) ).* \]$/;

/** To YAML, `[ -f x ]` is a list and the `!` of `! test -f x` is a tag. Undefined where its reading loses nothing. */
export function shellTextOf(yaml: typeof Yaml, key: string, node: unknown, file: string): string | undefined {
  if (!SHELL_KEYS.has(fold(key)) || !yaml.isNode(node) || !node.range) return undefined;
  const [start, end] = node.range;
  // The parser keeps this tag on a scalar, but not on a list.
  const negation = node.tag === '!' || file.endsWith(' ! ', start) ? '! ' : '';
  if (yaml.isScalar(node)) return negation && node.type === 'PLAIN' ? negation + node.source : undefined;
  const written = file.slice(start, end);
  return SHELL_TEST.test(written) ? negation + written : undefined;
}
