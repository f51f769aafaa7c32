// Python replaces the C locale with a UTF-8 one as it starts (PEP 538), and supervisord's programs inherit that.
import type { Addon } from '../system/addon.ts';
import { type Bytes, valueOf } from '../system/launch.ts';

const UTF_8_LOCALES = ['C.UTF-8', 'C.utf8', 'UTF-8'];

export function withPythonLocale(addon: Addon, environment: readonly Bytes[]): readonly Bytes[] {
  const value = (name: string): Bytes => valueOf(environment, name) ?? '';
  const isInstalled = (name: Bytes): boolean => addon.hasLocale(Buffer.from(name, 'latin1')) === 1;
  if (value('LC_ALL') !== '' || value('PYTHONCOERCECLOCALE') === '0') return environment;
  // A locale that is not installed leaves the C locale in force. Our own C library does not look in LOCPATH.
  const named = value('LC_CTYPE') || value('LANG');
  if (!['', 'C', 'POSIX'].includes(named) && (value('LOCPATH') !== '' || isInstalled(named))) return environment;
  const locale = UTF_8_LOCALES.find(isInstalled);
  if (locale === undefined) return environment;
  return [...environment.filter((entry) => !entry.startsWith('LC_CTYPE=')), `LC_CTYPE=${locale}`];
}
