import type { Findings, RawSetting } from './raw-setting.ts';
import { path } from './syntaxes.ts';
import { readItems, scalar, type ValueType } from './value-type.ts';

const onePath = scalar(path);

/** Commas and line ends separate paths. A space does not, since a path may have one. */
export const pathList: ValueType<readonly string[]> = {
  isList: true,
  schema: { anyOf: [{ type: 'array', items: path.schema }, path.schema] },
  print: (paths: readonly string[]): string => paths.join(',') || 'none',
  read: (raw: RawSetting, findings: Findings) =>
    readItems(raw, /\s*[,\n]\s*/, findings, (each) => onePath.read(each, findings)),
};
