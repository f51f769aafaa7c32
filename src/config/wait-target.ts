import { BadValue } from './raw-setting.ts';
import { address } from './syntaxes.ts';
import type { Syntax } from './value-type.ts';

/** `name` is what reports show. It never holds a URL's credentials. */
export type WaitTarget = { readonly name: string } & (
  | { readonly path: string }
  | { readonly host: string; readonly port: number }
);

export const waitTarget: Syntax<WaitTarget> = {
  schema: { type: 'string' },
  print: ({ name }) => name,
  parse(text: string): WaitTarget {
    if (text.startsWith('/')) return { name: text, path: text };
    const { host, port } = address.parse(text);
    if (host === null) throw new BadValue('names no host. Write it like redis:6379');
    return { name: text, host, port };
  },
};
