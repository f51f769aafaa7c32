// The real package managers and their kin between runagain and a worker, through each way of asking a run to end.
import { tmpdir } from 'node:os';
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { PATH, RUNAGAIN, scratch, start, test } from '../support/product.js';

// .ci/run installs them there.
const TOOLS = `${tmpdir()}/runagain-node-tools/bin:${tmpdir()}/runagain-uv/bin`;
// It tells of every signal, so a second one shows. Its job lasts until the file `finish` exists, and ends with that code.
const WORKER = `const { existsSync, readFileSync } = require('node:fs');
if (process.env.RUNAGAIN_RUN !== '1') process.exit(0);
let isDraining = false;
for (const signal of process.env.HANDLED.split(' ')) process.on(signal, () => { isDraining = true; console.log('> ' + signal); });
setInterval(() => {
  if (!isDraining || !existsSync('finish')) return;
  console.log('> done');
  process.exit(Number(readFileSync('finish', 'utf8')));
}, 10);
console.log('> ready');`;
const SCRIPTS = { start: 'node worker.js', steps: 'true && node worker.js && echo "> went on $RUNAGAIN_RUN"' };

const WRAPPERS = [
  ['npm', ['npm', 'start']],
  ['npm', ['npm', 'start'], 'bash'],
  ['npm', ['npm', 'run', 'steps']],
  ['pnpm', ['pnpm', 'start']],
  ['pnpm', ['pnpm', 'start'], 'bash'],
  ['yarn', ['yarn', 'start']],
  ['yarn', ['yarn', 'start'], 'bash'],
  ['yarn', ['yarn', 'steps'], 'bash'],
  ['tsx', ['npx', '--no', 'tsx', 'worker.cts']],
  ['uv', ['uv', 'run', '--no-project', '--offline', '--python', '/usr/bin/python3', 'node', 'worker.js']],
  ['su', ['su', '-s', '/bin/sh', 'nobody', '-c', `${process.execPath} worker.js`]],
  ['runuser', ['runuser', '-u', 'nobody', '--', 'node', 'worker.js']],
  ['npm', ['sh', '-c', 'true; npm start; echo "> went on $RUNAGAIN_RUN"']],
];

const bySignal = (signal) => (container) => container.signal(signal);
/** The options, what asks the run to end, the signal that the worker handles, and the code that it exits with. */
const ENDINGS = {
  SIGTERM: ['', bySignal('SIGTERM'), 'SIGTERM', 0],
  'SIGTERM, in a pool, and the worker fails': ['--instances 1', bySignal('SIGTERM'), 'SIGTERM', 7],
  SIGINT: ['', bySignal('SIGINT'), 'SIGINT SIGTERM', 0],
  SIGQUIT: ['--instances 1', bySignal('SIGQUIT'), 'SIGTERM', 0],
  '--stop-signal INT': ['--stop-signal INT', bySignal('SIGTERM'), 'SIGINT', 0],
  '-g': ['-g', bySignal('SIGTERM'), 'SIGTERM', 0],
  'a recycle': ['--restart-on HUP --max-runs 2', bySignal('SIGHUP'), 'SIGTERM', 0],
  'runagain restart, in a pool': [
    '--instances 1 --stop-signal INT --max-runs 2',
    async (container) => (await container.enter(['nsenter', '-t', '1', '-n', RUNAGAIN, 'restart', '--no-wait'])).ended,
    'SIGINT',
    0,
  ],
};
const FOR_ALL = ['SIGTERM', '--stop-signal INT', '-g', 'runagain restart, in a pool'];

function begin(options, command, handled, shell = 'sh') {
  const manifest = JSON.stringify({ name: 'app', version: '1.0.0', license: 'MIT', scripts: SCRIPTS });
  const dir = scratch({ 'worker.js': WORKER, 'worker.cts': WORKER, 'package.json': manifest });
  const env = {
    PATH: `${PATH}:${TOOLS}`,
    HOME: dir,
    HANDLED: handled,
    npm_config_script_shell: `/bin/${shell}`,
    npm_config_update_notifier: 'false',
    YARN_SCRIPT_SHELL: `/bin/${shell}`,
    YARN_DISABLE_SELF_UPDATE_CHECK: 'true',
  };
  const setup = 'mkdir -p node_modules/.bin; ln -s "$(command -v tsx)" node_modules/.bin/tsx || :';
  // With no network, a package manager cannot look for updates.
  return start(options, command, { dir, env, setup, unshare: ['--net'] });
}

const saidBy = ({ lines }) => lines.filter((line) => /^> (ready|SIG\w+|done|went on 1)$/.test(line)).join(' ');

for (const [tool, command, shell] of WRAPPERS) {
  test(`behind ${command.join(' ')}${shell ? ', with bash' : ''}, the worker drains, and its result counts`, async (context) => {
    needs(context, tool, `PATH='${PATH}:${TOOLS}'; command -v ${tool}`);
    if (tool === 'su' || tool === 'runuser') needsRoot(context);
    // Each start of a package manager costs a second or so, and only npm and its shells go through every ending.
    const endings = Object.entries(ENDINGS).filter(([name]) => command[0] === 'npm' || FOR_ALL.includes(name));
    const outcomes = await Promise.all(
      endings.map(async ([name, [options, askToEnd, handled, code]]) => {
        const container = begin(options, command, handled, shell);
        await container.printed('> ready');
        await askToEnd(container);
        await container.printed('> SIG');
        // The point is that time passes: su and runuser would kill the worker after 2 s.
        await new Promise((resolve) => setTimeout(resolve, tool === 'su' || tool === 'runuser' ? 2500 : 300));
        await (await container.enter(['sh', '-c', `echo ${code} >code; mv code finish`])).ended;
        await container.ended;
        const [{ exitCode, signal }] = container.runs;
        return [
          name,
          { said: saidBy(container), exitCode, signal, code: container.code, warnings: container.warnings },
        ];
      }),
    );
    const expected = endings.map(([name, [, , handled, code]]) => {
      const said = expect.stringMatching(`^> ready > (${handled.replace(' ', '|')}) > done$`);
      return [name, { said, exitCode: code, signal: null, code, warnings: [] }];
    });
    expect(Object.fromEntries(outcomes)).toEqual(Object.fromEntries(expected));
  });
}
