import { defaultTextOf, optionOf } from './options/names.ts';
import { OPTION_KEYS, type OptionKey, PROGRAM_OPTION_KEYS } from './options/options.ts';
import { NAME_PATTERN } from './plan/program.ts';
import { PROGRAM_KEYS } from './sources/yaml/program-keys.ts';
import type { JsonSchema } from './values/value-type.ts';

function described(help: string, defaultText: string, schema: JsonSchema): JsonSchema {
  return { description: `${help}.${defaultText === 'required' ? '' : ` Default: ${defaultText}.`}`, ...schema };
}

function optionSchema(key: OptionKey): [string, JsonSchema] {
  const { help, type } = optionOf(key);
  return [key, described(help, defaultTextOf(key), type.schema)];
}

function programsSchema(): JsonSchema {
  const own = Object.entries(PROGRAM_KEYS).map(([key, row]) => [
    key,
    described(row.help, row.defaultText, row.type.schema),
  ]);
  const options = PROGRAM_OPTION_KEYS.map((key) => [key, { $ref: `#/properties/${key}` }]);
  return {
    description: "The programs to run, by name. The settings at the top of the file are each program's defaults.",
    type: 'object',
    minProperties: 1,
    propertyNames: { pattern: NAME_PATTERN.source, not: { pattern: '^([0-9]+|all)$' } },
    additionalProperties: {
      type: 'object',
      additionalProperties: false,
      required: ['command'],
      properties: Object.fromEntries([...own, ...options]),
    },
  };
}

/** For editors. It describes the tidy spelling of each key; runagain itself accepts more. */
export function configSchema(): JsonSchema {
  const options = Object.fromEntries(OPTION_KEYS.map(optionSchema));
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'runagain settings',
    type: ['object', 'null'],
    additionalProperties: false,
    properties: { $schema: { type: 'string' }, ...options, programs: programsSchema() },
  };
}
