// Stand-ins for /proc and /sys/fs/cgroup, removed when the test ends.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export type Files = Record<string, string | number>;

export function writeFiles(root: string, files: Files): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), `${content}\n`);
  }
}

export function fileTree(files: Files): string {
  const root = mkdtempSync(join(tmpdir(), 'runagain-tree-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  writeFiles(root, files);
  return root;
}

/** Lines of /proc/self/mountinfo. */
export const v2 = (root = '/', at = '/sys/fs/cgroup'): string =>
  `30 25 0:26 ${root} ${at} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate`;
export const v1 = (root = '/', controllers = 'memory'): string =>
  `35 25 0:31 ${root} /sys/fs/cgroup/${controllers} rw - cgroup cgroup rw,${controllers}`;

/** `files` are those under /sys/fs/cgroup. */
export function cgroupTree(memberships: string, mounts: string, files: Files): string {
  const root = fileTree({ 'proc/self/cgroup': memberships, 'proc/self/mountinfo': mounts });
  writeFiles(join(root, 'sys/fs/cgroup'), files);
  return root;
}
