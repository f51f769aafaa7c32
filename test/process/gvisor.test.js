// gVisor's kernel has a thinner /proc than Linux, and no open-file-description locks.
import { expect, test } from 'vitest';
import { needs } from '../support/needs.js';
import { Container, scratch } from '../support/product.js';

const RUNSC = ['runsc', '--network', 'none', '--ignore-cgroups'];

/** Runs a script as PID 1 of a sandbox, with the launcher's path in $R. What it writes to files stays inside. */
function sandboxed(context, script) {
  const probe = `d=$(mktemp -d) && trap 'rm -rf "$d"' EXIT && unshare -m ${RUNSC.join(' ')} --root "$d" do true`;
  needs(context, "gVisor's runsc, and root", probe);
  const dir = scratch({ script });
  return new Container([...RUNSC, '--root', `${dir}/runsc`, 'do', 'sh', `${dir}/script`], { dir }).ended;
}

const LEAK = `perl -e '$SIG{TERM} = sub { exit }; $x = "x" x 80e6; sleep 50'`;

test('--max-memory recycles a run', async (context) => {
  const { runs, code } = await sandboxed(context, `exec $R --max-memory 50Mi --max-runs 1 -- ${LEAK}`);
  expect(runs).toMatchObject([{ outcome: 'recycled', cause: 'max-memory' }]);
  expect(code).toBe(0);
});

test('a state directory serves status and logs, and keeps a second supervisor out', async (context) => {
  const inRun =
    '$R status --state-dir state --check live && echo live; $R --state-dir state --max-runs 1 -- echo twice';
  const sandbox = await sandboxed(
    context,
    `$R --state-dir state --restart never -- sh -c '${inRun}; echo "second $?"' >/dev/null
     $R logs --state-dir state`,
  );
  expect(sandbox.lines).toEqual(expect.arrayContaining(['live', 'second 125']));
  expect(sandbox.lines).not.toContain('twice');
});
