import { type Findings, type RawText, unquote } from './raw-setting.ts';
import { VARIABLE_PREFIX, variableOf } from './names.ts';
import { nearest } from './nearest.ts';
import { OPTION_KEYS, type OptionKey } from './options.ts';

const CONFIG_VARIABLE = 'RUNAGAIN_CONFIG';
const SET_FOR_CHILDREN = /^RUNAGAIN_(RUN|FAILURES|EXIT_CODE|OUTCOME|PROGRAM|INSTANCE)$/;
// What Kubernetes injects for a Service named runagain or runagain-something.
const SERVICE_LINK = /_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?)$/;

export interface Variables {
  readonly values: Partial<Record<OptionKey, RawText>>;
  readonly config: RawText | undefined;
}

export function readVariables(environment: ReadonlyMap<string, string>, findings: Findings): Variables {
  const values: Partial<Record<OptionKey, RawText>> = {};
  let config: RawText | undefined;
  for (const [name, value] of environment) {
    if (!name.startsWith(VARIABLE_PREFIX)) continue;
    const raw = { where: name, text: unquote(value) };
    const key = OPTION_KEYS.find((candidate) => variableOf(candidate) === name);
    const isServiceLink = SERVICE_LINK.test(name) || (name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(value));
    if (raw.text === '' || isServiceLink || SET_FOR_CHILDREN.test(name)) continue;
    if (key) values[key] = raw;
    else if (name === CONFIG_VARIABLE) config = raw;
    else {
      const known = [...OPTION_KEYS.map(variableOf), CONFIG_VARIABLE].map((each) => each.slice(VARIABLE_PREFIX.length));
      const meant = VARIABLE_PREFIX + nearest(name.slice(VARIABLE_PREFIX.length), known);
      findings.warning(name, `unknown variable, ignored. Did you mean ${meant}?`);
    }
  }
  return { values, config };
}
