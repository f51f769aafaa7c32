import { type Findings, type RawText, unquote } from '../values/raw-setting.ts';
import { adviceForForeignName } from '../values/foreign-names.ts';
import { optionOf, VARIABLE_PREFIX, variableOf } from '../options/names.ts';
import { suggestionFor } from '../values/nearest.ts';
import { OPTION_KEYS, type OptionKey } from '../options/options.ts';

const CONFIG_VARIABLE = 'RUNAGAIN_CONFIG';
const SET_FOR_CHILDREN = /^RUNAGAIN_(RUN|FAILURES|EXIT_CODE|OUTCOME|PROGRAM|INSTANCE)$/;
// What Kubernetes injects for a Service named runagain or runagain-something.
const SERVICE_LINK = /_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)$/;

export interface Variables {
  readonly values: Partial<Record<OptionKey, RawText>>;
  readonly config: RawText | undefined;
}

/**
 * Quotes around a whole command are usually an env file's, which Docker leaves in. But around a path with a space in it
 * they are meant for the shell, and only the files can tell `"/my app/pre.sh"` from `"/bin/sh app/pre.sh"`.
 */
function commandIn(value: string, isFile: (path: string) => boolean): string {
  const inner = unquote(value);
  const [first = '', ...rest] = inner.split(/\s+/);
  if (rest.length === 0 || !first.includes('/')) return inner;
  const looksLikeOnePath = /^\.{0,2}\/[^$;&|<>'"]*$/.test(inner) && !rest.some((word) => /^[-/]/.test(word));
  return isFile(inner) || (looksLikeOnePath && !isFile(first)) ? value.trim() : inner;
}

function adviceFor(name: string, value: string): string {
  const foreign = adviceForForeignName(name.slice(VARIABLE_PREFIX.length), value);
  if (foreign) return foreign;
  const known = [...OPTION_KEYS.map(variableOf), CONFIG_VARIABLE].map((each) => each.slice(VARIABLE_PREFIX.length));
  const meant = suggestionFor(name.slice(VARIABLE_PREFIX.length), known);
  return meant === undefined ? 'See runagain --help' : `Did you mean ${VARIABLE_PREFIX}${meant}?`;
}

export function readVariables(
  environment: ReadonlyMap<string, string>,
  findings: Findings,
  isFile: (path: string) => boolean = () => false,
): Variables {
  const values: Partial<Record<OptionKey, RawText>> = {};
  let config: RawText | undefined;
  for (const [name, value] of environment) {
    if (!name.startsWith(VARIABLE_PREFIX)) continue;
    const key = OPTION_KEYS.find((candidate) => variableOf(candidate) === name);
    const raw = {
      where: name,
      text: key && optionOf(key).placeholder === 'CMD' ? commandIn(value, isFile) : unquote(value),
    };
    const isServiceLink = SERVICE_LINK.test(name) || (name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(value));
    if (raw.text === '' || isServiceLink || SET_FOR_CHILDREN.test(name)) continue;
    if (key) values[key] = raw;
    else if (name === CONFIG_VARIABLE) config = raw;
    else findings.warning(name, () => `unknown variable, ignored. ${adviceFor(name, raw.text)}`);
  }
  return { values, config };
}
