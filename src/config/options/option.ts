// One row of the table of options.
import type { ValueType } from '../values/value-type.ts';

/** Each program may have its own value of a `program` option. */
export type OptionScope = 'supervisor' | 'program';

export interface Option<T> {
  readonly scope: OptionScope;
  /** What stands for the value in the help. A switch has none. */
  readonly placeholder: string | null;
  readonly type: ValueType<T>;
  readonly initial: T;
  readonly help: string;
  readonly short?: string;
  /** Where it is not the key in kebab case. */
  readonly flag?: string;
  /** Where the default depends on the circumstances. */
  readonly defaultText?: string;
}

export function option<T>(
  placeholder: string | null,
  type: ValueType<T>,
  initial: NoInfer<T>,
  help: string,
  extra: Pick<Option<T>, 'short' | 'flag' | 'defaultText'> = {},
): Option<T> {
  return { scope: 'program', placeholder, type, initial, help, ...extra };
}

export function supervisorOption<T>(...row: Parameters<typeof option<T>>): Option<T> {
  return { ...option(...row), scope: 'supervisor' };
}

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
