// runagain's keys inside a [program:x], such as `max_memory=256Mi`. supervisord ignores them, so one file serves both.
import { toText } from '../../values/bytes.ts';
import { dependencyList } from '../../plan/dependencies.ts';
import { flagOf, optionOf } from '../../options/names.ts';
import { OPTION_KEYS, type OptionKey, type Settings } from '../../options/options.ts';
import type { Dependency } from '../../plan/plan.ts';
import { type Findings, fold, isBlank, quote, RelayedFindings } from '../../values/raw-setting.ts';
import type { Resolved } from '../../options/resolve.ts';
import { truthOf } from '../../values/syntaxes.ts';
import type { ValueType } from '../../values/value-type.ts';
import { reading } from '../../plan/supervisord/bad-entry.ts';
import { expand } from '../../plan/supervisord/expand.ts';
import type { Entry } from '../../plan/supervisord/ini.ts';
import type { SectionReader } from './section.ts';
import { MAPPED_KEYS } from './settings.ts';

type OwnKey = OptionKey | 'dependsOn';

const BY_SPELLING: ReadonlyMap<string, OwnKey> = new Map([
  ...OPTION_KEYS.flatMap((key) => [key, flagOf(key)].map((spelling) => [fold(spelling), key] as const)),
  ['dependson', 'dependsOn'],
]);
// Their types show no credentials, where the text as written could.
const SHOWN_BY_TYPE: readonly OwnKey[] = ['backlogUrl', 'waitFor'];

export const isProgramKey = (key: OwnKey): boolean => key === 'dependsOn' || optionOf(key).scope === 'program';

/** As this kind of file spells them. */
export const OWN_PROGRAM_KEYS: readonly string[] = [...new Set(BY_SPELLING.values())]
  .filter(isProgramKey)
  .map((key) => key.replace(/[A-Z]/g, '_$&').toLowerCase());

/** Undefined for `user` and `stopsignal`, which are supervisord's. */
export function ownKeyOf(written: string): OwnKey | undefined {
  return Object.hasOwn(MAPPED_KEYS, written) ? undefined : BY_SPELLING.get(fold(written));
}

const hasVariable = ({ text }: Entry): boolean => text.includes('%(ENV_');

function readValue<T>(section: SectionReader, entry: Entry, type: ValueType<T>, findings: Findings): T | undefined {
  // supervisord never expands these keys, so `80%` needs no second percent sign.
  const lenient = { ...entry, text: entry.text.replace(/%%|%(?!\()/g, '%%') };
  const text = section.attempt(() => reading(entry, () => toText(expand(lenient, section.scope))));
  if (text === undefined || isBlank({ where: entry.where, text })) return undefined;
  const concealed = (message: string): string => message.replace(/^"(?:[^"\\]|\\.)*"/, () => quote(entry.text));
  return type.read(
    { where: entry.where, text },
    hasVariable(entry) ? new RelayedFindings(findings, 'problem', concealed) : findings,
  );
}

export interface OwnKeys {
  readonly resolved: Resolved;
  readonly dependsOn: readonly Dependency[];
}

/** They beat supervisord's keys for the same setting: `instances=1-8` is for runagain, and `numprocs=4` for supervisord. */
export function withOwnKeys(section: SectionReader, inherited: Resolved, findings: Findings): OwnKeys {
  const settings: Record<string, unknown> = { ...inherited.settings };
  const [origins, templates] = [{ ...inherited.origins }, { ...inherited.templates }];
  let dependsOn: readonly Dependency[] = [];
  for (const written of section.keys()) {
    const [key, entry] = [ownKeyOf(written), section.entry(written)];
    if (!key || !entry || !isProgramKey(key)) continue;
    if (key === 'dependsOn') {
      dependsOn = readValue(section, entry, dependencyList, findings) ?? [];
    } else if (key === 'restart' && truthOf(entry.text) !== undefined) {
      findings.warning(entry.where, 'unknown key, ignored as supervisord ignores it. Did you mean autorestart?');
    } else {
      const value = readValue(section, entry, optionOf(key).type, findings);
      if (value === undefined) continue;
      // Here 0 is clean only if it is listed, and this option means codes besides 0.
      settings[key] = key === 'cleanExitCodes' ? [inherited.settings.cleanExitCodes, value].flat() : value;
      origins[key] = entry.where;
      templates[key] = hasVariable(entry) && !SHOWN_BY_TYPE.includes(key) ? entry.text : undefined;
    }
  }
  return { resolved: { settings: settings as Settings, origins, templates }, dependsOn };
}
