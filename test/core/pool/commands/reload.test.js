// What the readers of settings decide, as a running supervisor acts on it.
import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { needsRoot } from '../../../support/needs.js';
import { Container, RUNAGAIN, run, scratch, start, test } from '../../../support/product.js';

const sleeper = (word) => `programs: {a: {command: [sh, -c, "echo ${word}; exec sleep 1000"], readyAfter: 0}}`;

test('reload follows a swapped link, and a file that is empty or gone changes nothing', async () => {
  const dir = scratch({ one: sleeper('first'), two: sleeper('second'), empty: '' });
  const publish = (name) => {
    mkdirSync(`${dir}/..${name}`);
    renameSync(`${dir}/${name}`, `${dir}/..${name}/c.yaml`);
    symlinkSync(`..${name}`, `${dir}/..new`);
    renameSync(`${dir}/..new`, `${dir}/..data`);
  };
  publish('one');
  symlinkSync('..data/c.yaml', `${dir}/c.yaml`);
  const supervisor = start('--config c.yaml', [], { dir });
  await supervisor.printed('first');
  publish('two');
  expect((await supervisor.exec('reload')).code).toBe(0);
  await supervisor.printed('second');
  publish('empty');
  expect(await supervisor.exec('reload')).toMatchObject({ code: 1, stderr: expect.stringMatching(/has no programs/) });
  rmSync(`${dir}/..data`);
  expect(await supervisor.exec('reload')).toMatchObject({ code: 1, stderr: expect.stringMatching(/it is gone/) });
  expect((await supervisor.stop()).lines).toEqual(['first', 'second']);
});

test('reload does not wait on a file that was a pipe', async () => {
  const script = 'mkfifo pipe; cat c.yaml > pipe & exec "$0" --config pipe';
  const supervisor = new Container(['sh', '-c', script, RUNAGAIN], { dir: scratch({ 'c.yaml': sleeper('up') }) });
  await supervisor.printed('up');
  expect(await supervisor.exec('reload')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/not a regular file/),
  });
  await supervisor.stop();
});

test("$(RUNAGAIN_RUN) in a command is each run's own number", async () => {
  const { lines } = await run('--instances 1 --max-runs 3', ['sh', '-c', 'echo $0=$RUNAGAIN_RUN', '$(RUNAGAIN_RUN)']);
  expect(lines).toEqual(['1=1', '2=2', '3=3']);
});

test("wait_for in one program's section holds back only that program", async () => {
  const dir = scratch({
    's.conf': `[program:web]\ncommand=sh -c "echo web; exec sleep 1000"
[program:worker]\ncommand=sh -c "echo worker; exec sleep 1000"\nwait_for=%(here)s/go\npriority=1`,
  });
  const supervisor = start('--config s.conf', [], { dir });
  await supervisor.printed('web');
  supervisor.write('go');
  await supervisor.printed('worker');
  expect((await supervisor.stop()).lines).toEqual(['web', 'worker']);
});

test('under [supervisord] user=nobody, neither a program with user=root nor its hook runs as root', async (context) => {
  needsRoot(context);
  const dir = scratch({
    's.conf': `[supervisord]\nuser=nobody\n[program:plain]\ncommand=sh -c "echo plain $(id -un)"\nstartsecs=0
[program:greedy]\ncommand=sh -c "echo greedy $(id -un)"\nuser=root\nstartretries=0\nbefore_run=id -un > hook`,
  });
  const result = await run('--config s.conf', [], { dir });
  expect([result.lines, result.read('hook'), result.code]).toEqual([['plain nobody'], 'nobody\n', 127]);
  expect(result.stderr).toMatch(/cannot start a program as root/);
});
