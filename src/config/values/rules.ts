import { readFields } from './fields.ts';
import { type Findings, type RawSetting, type RawText, isBlank, quote, unquote } from './raw-setting.ts';
import { type CodeRange, codeRange, outputText, wholeNumber } from './syntaxes.ts';
import { type JsonSchema, listOf, oneOf, readItems, scalar, type ValueType } from './value-type.ts';

export type Action = 'Restart' | 'Ignore' | 'Count' | 'Fail' | 'Succeed';

export interface CodeCondition {
  readonly operator: 'In' | 'NotIn';
  readonly values: readonly CodeRange[];
}

export interface Rule {
  /** As given, or else the rule's index. */
  readonly name: string;
  readonly action: Action;
  readonly onExitCodes: CodeCondition | null;
  readonly onOutput: string | null;
  readonly exitCode: number | null;
}

export const RULE_REASON_PREFIX = 'ExitRule_';
const LONGEST_REASON = 128;
const LONGEST_OUTPUT_TEXT = 8192;

const action = scalar(
  oneOf<Action>(['Restart', 'Ignore', 'Count', 'Fail', 'Succeed'], { FailJob: 'Fail', FailIndex: 'Fail' }),
);
const operator = scalar(oneOf(['In', 'NotIn']));
const codes = listOf(codeRange);
const exitCode = scalar(wholeNumber(0, 255));

/** `NAME:CODES:ACTION` as the map that a file would hold. Split from the right, since a name may contain colons. */
function expandShorthand({ where, text }: RawText, findings: Findings): RawSetting | undefined {
  const parts = unquote(text).split(':');
  if (parts.length < 3) {
    return findings.problem(where, `${quote(text.trim())} is not NAME:CODES:ACTION. Write it like BadConfig:78:Fail`);
  }
  const [actionText = '', codesText = ''] = [parts.pop(), parts.pop()];
  const fields = { name: parts.join(':'), onExitCodes: codesText, action: actionText };
  return { where, entries: Object.entries(fields).map(([key, value]) => ({ key, value: { where, text: value } })) };
}

function readCodeCondition(raw: RawSetting, findings: Findings): CodeCondition | undefined {
  const fields =
    'entries' in raw ? readFields(raw, ['operator', 'values', 'containerName'], findings) : { values: raw };
  const chosen = fields?.operator ? operator.read(fields.operator, findings) : 'In';
  const values = fields?.values ? codes.read(fields.values, findings) : [];
  if (values?.length === 0) return findings.problem(raw.where, 'the rule lists no exit codes. Give some, such as 78');
  return chosen && values && { operator: chosen, values };
}

function readName(raw: RawSetting | undefined, index: number, findings: Findings): string {
  if (!raw || isBlank(raw)) return String(index);
  const name = 'text' in raw ? unquote(raw.text) : '';
  const longest = LONGEST_REASON - RULE_REASON_PREFIX.length;
  if (name.length > longest) {
    findings.problem(raw.where, `the rule name ${quote(name)} is too long. Use ${longest} characters at most`);
  } else if (!/^[\w,:]*\w$/.test(name)) {
    const fix = 'Use letters, digits and "_", with "," or ":" only inside';
    findings.problem(raw.where, `the rule name ${quote(name)} cannot be part of a Kubernetes reason. ${fix}`);
  }
  return name;
}

function checkExitCode(chosen: Action, code: number, where: string, findings: Findings): void {
  if (chosen === 'Restart' || chosen === 'Ignore') {
    findings.problem(where, `exitCode ${code} contradicts action ${chosen}, which runs again. Remove it, or use Fail`);
  } else if ((chosen === 'Succeed') !== (code === 0)) {
    const fix = code === 0 ? 'A failure never exits 0: use Succeed' : 'Succeed exits 0: use Fail';
    findings.problem(where, `exitCode ${code} contradicts action ${chosen}. ${fix}`);
  }
}

function readRule(raw: RawSetting, index: number, findings: Findings): Rule | undefined {
  const map = 'text' in raw ? expandShorthand(raw, findings) : raw;
  const keys = ['name', 'action', 'onExitCodes', 'onOutput', 'exitCode', 'onPodConditions'] as const;
  const fields = map && readFields(map, keys, findings);
  if (!fields) return undefined;
  if (fields.onPodConditions && !isBlank(fields.onPodConditions)) {
    const why = "onPodConditions cannot work here: a container does not see its pod's conditions";
    findings.problem(fields.onPodConditions.where, `${why}. Leave that rule in the Job's podFailurePolicy`);
  }
  const name = readName(fields.name, index, findings);
  const chosen = fields.action
    ? action.read(fields.action, findings)
    : findings.problem(raw.where, 'the rule has no action. Add one of Restart, Ignore, Count, Fail, Succeed');
  const onExitCodes = (fields.onExitCodes && readCodeCondition(fields.onExitCodes, findings)) ?? null;
  const onOutput = (fields.onOutput && scalar(outputText).read(fields.onOutput, findings)) ?? null;
  if (onOutput !== null && new TextEncoder().encode(onOutput).length > LONGEST_OUTPUT_TEXT) {
    findings.problem(raw.where, `onOutput ${quote(onOutput)} is longer than the 8 KiB that are searched. Shorten it`);
  }
  const code = (fields.exitCode && exitCode.read(fields.exitCode, findings)) ?? null;
  if (chosen && code !== null) checkExitCode(chosen, code, fields.exitCode?.where ?? raw.where, findings);
  return chosen && { name, action: chosen, onExitCodes, onOutput, exitCode: code };
}

function readRules(raw: RawSetting, findings: Findings): readonly Rule[] | undefined {
  const names = new Set<string>();
  return readItems(raw, /[;\n]/, findings, (item, index, count) => {
    const rule = readRule(item, index, findings);
    if (!rule) return undefined;
    const { name } = rule;
    const isOtherIndex = name !== String(index) && name === String(Number(name)) && Number(name) < count;
    if (isOtherIndex) findings.problem(item.where, `the rule name "${name}" is another rule's index. Use a word`);
    else if (names.has(name)) findings.problem(item.where, `the rule name ${quote(name)} is used twice. Rename one`);
    else names.add(name);
    return rule;
  });
}

/** The flag's form where that can say it all, else the file's. */
export function printRule(rule: Rule): string {
  const values = rule.onExitCodes && codes.print(rule.onExitCodes.values);
  if (rule.onExitCodes?.operator === 'In' && rule.onOutput === null && rule.exitCode === null) {
    return `${rule.name}:${values}:${rule.action}`;
  }
  const fields = { ...rule, onExitCodes: rule.onExitCodes && { ...rule.onExitCodes, values } };
  return JSON.stringify(fields, (_key: string, value: unknown) => value ?? undefined);
}

const RULE_SCHEMA: JsonSchema = {
  type: ['object', 'string'],
  additionalProperties: false,
  required: ['action'],
  properties: {
    name: { type: 'string', pattern: '^[A-Za-z0-9_,:]*[A-Za-z0-9_]$' },
    action: action.schema,
    onExitCodes: {
      type: ['object', 'array', 'string', 'integer'],
      additionalProperties: false,
      required: ['values'],
      properties: { operator: operator.schema, values: codes.schema, containerName: { type: 'string' } },
    },
    onOutput: outputText.schema,
    exitCode: exitCode.schema,
  },
};

export const ruleList: ValueType<readonly Rule[]> = {
  isList: true,
  schema: { anyOf: [{ type: 'array', items: RULE_SCHEMA }, RULE_SCHEMA] },
  read: readRules,
  print: (rules) => rules.map(printRule).join('; ') || 'none',
};
