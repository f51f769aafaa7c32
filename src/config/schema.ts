import { defaultTextOf, optionOf } from './names.ts';
import { OPTION_KEYS } from './options.ts';
import type { JsonSchema } from './value-type.ts';

/** For editors. It describes the tidy spelling of each key; runagain itself accepts more. */
export function configSchema(): JsonSchema {
  const properties = OPTION_KEYS.map((key): [string, JsonSchema] => {
    const { help, type } = optionOf(key);
    return [key, { description: `${help}. Default: ${defaultTextOf(key)}.`, ...type.schema }];
  });
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: 'runagain settings',
    type: ['object', 'null'],
    additionalProperties: false,
    properties: { $schema: { type: 'string' }, ...Object.fromEntries(properties) },
  };
}
