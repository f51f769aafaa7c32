/** `~` is the home directory. `..` stays, since the name before it may be a link. */
export function absolutePath(path: string, directory: string, home: string | null): string {
  const expanded = home === null ? path : path.replace(/^~(?=\/|$)/, () => home);
  const names = (expanded.startsWith('/') ? expanded : `${directory}/${expanded}`).split('/');
  return `/${names.filter((name) => name !== '' && name !== '.').join('/')}`;
}

/** Takes off the name before each `..` without looking at it, as supervisord does for its own files. */
export function normalPath(absolute: string): string {
  const names: string[] = [];
  for (const name of absolute.split('/').slice(1)) {
    if (name === '..') names.pop();
    else names.push(name);
  }
  return `/${names.join('/')}`;
}

export const parentOf = (path: string): string => path.replace(/\/[^/]*$/, '') || '/';
