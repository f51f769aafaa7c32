// Variables in a YAML or JSON file.
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { conceal } from '../../../src/config/plan/instance-command.ts';
import { splitWords } from '../../../src/config/values/words.ts';
import { explainPlan } from '../../../src/report/explain.ts';
import { settingsInForce } from '../../../src/report/settings-in-force.ts';
import { planOf, programOf, seeded } from '../../support/settings.ts';

const variables = { QUEUE: 'mail', TWO: 'a  b*', EMPTY: '', URL: 'redis://:hunter22@cache:6379' };
const fileOf = (program: object, top: object = {}) => JSON.stringify({ ...top, programs: { a: program } });
const given = (program: object, top?: object) => ({ file: fileOf(program, top), variables });

test.each([
  ['x --queue=$QUEUE', ['x', '--queue=mail']],
  ['x ${QUEUE}s "$QUEUE" \'$QUEUE\' \\$QUEUE "\\$QUEUE"', ['x', 'mails', 'mail', '$QUEUE', '$QUEUE', '$QUEUE']],
  ['x $TWO', ['x', 'a  b*']],
  ['x $EMPTY "$EMPTY" ${UNSET:-} y', ['x', '', 'y']],
  ['x ${UNSET:-a b} ${EMPTY:-c} ${QUEUE:-d}', ['x', 'a b', 'c', 'mail']],
  [
    'x $(RUNAGAIN_INSTANCE) w$RUNAGAIN_INSTANCE $RUNAGAIN_PROGRAM',
    ['x', '$(RUNAGAIN_INSTANCE)', 'w$(RUNAGAIN_INSTANCE)', 'a'],
  ],
  ['x 5$ $1 "*" a~ \\? # $UNSET', ['x', '5$', '$1', '*', 'a~', '?']],
  [
    ['x', '$QUEUE', '${QUEUE}', '*'],
    ['x', '$QUEUE', '${QUEUE}', '*'],
  ],
])('the command %j is %j', (command, words) => {
  expect(programOf(given({ command })).recipe.arguments).toEqual(words);
});

test('variables are filled in as sh fills them in', () => {
  const piece = fc.constantFrom(
    'a',
    ' ',
    '$A',
    '${A}',
    '$E',
    '${U:-d}',
    '${E:-e}',
    '"$A b"',
    '"$E"',
    "'$A'",
    '\\$A',
    '"\\$A"',
    '#',
    '/',
  );
  const commands = fc.sample(fc.array(piece, { maxLength: 8 }), seeded(500)).map((pieces) => `x ${pieces.join('')}`);
  const values: Record<string, string> = { A: 'value', E: '' };
  const fill = (reference: string) => {
    const [, name = '', fallback = ''] = /(\w+)(?::-(\w+))?/.exec(reference) ?? [];
    return values[name] || fallback;
  };
  const script = commands.map((command) => `printf '[%s]' ${command}\necho\n`).join('');
  const ours = commands.map((command) =>
    splitWords(command, 'shell', fill)
      .map(({ text }) => `[${text}]`)
      .join(''),
  );
  expect(ours).toEqual(
    execFileSync('/bin/sh', ['-c', script], { env: values, encoding: 'utf8' }).trimEnd().split('\n'),
  );
});

test.each([
  [{ command: 'rm -f dir/*' }, /unquoted "\*".*Quote that, or use sh -c/],
  [{ command: 'rm a?' }, /unquoted "\?"/],
  [{ command: 'ls ~/a' }, /unquoted "~"/],
  [{ command: 'x $(date)' }, /unquoted "\$\("/],
  [{ command: 'x $UNSET' }, /needs the variable UNSET, which is not set.*single quotes/],
  [{ command: 'x ${QUEUE:?no}' }, /is not \$\{NAME\} or \$\{NAME:-default\}/],
  [{ command: 'x ${UNSET:-$QUEUE}' }, /is not \$\{NAME\}/],
  [{ command: '$EMPTY' }, /is empty/],
  [{ command: 'x', environment: { DB: '${UNSET}' } }, /\(a.DB\): DB needs the variable UNSET.*\$\$\{/],
  [{ command: 'x', directory: '/${UNSET}' }, /needs the variable UNSET/],
  [{ command: 'x', schedule: '${EMPTY}' }, /\(a.schedule\): the value is empty once it is filled in/],
  [{ command: 'x', user: '${EMPTY}' }, /\(a.user\): the value is empty/],
  [{ command: 'x', user: '${URL}' }, /^[^@]*"\$\{URL\}" is not USER/],
  [{ command: 'x', waitFor: '${TWO}' }, /"\$\{TWO\}" is not HOST:PORT/],
])('%j is refused', (program, message) => {
  expect(planOf(given(program)).problems[0]).toMatch(message);
});

test('other keys take the forms with braces, and a hook is left to its shell', () => {
  const environment = { DB: '${URL}/1', NEXT: '${DB}0', PLAIN: '$QUEUE $${QUEUE} pa$$', QUEUE: 'own-${QUEUE}' };
  const program = { command: 'x $QUEUE', environment, directory: '/srv/${QUEUE}', beforeRun: 'echo ${UNSET}' };
  const top = { user: '${UNSET:-app}', waitFor: ['${URL}', '${EMPTY}'], backlog: 'rq:a', backlogUrl: '${URL}/2' };
  expect(programOf(given(program, top))).toMatchObject({
    recipe: {
      arguments: ['x', 'own-mail'],
      directory: '/srv/mail',
      variables: [`DB=${variables.URL}/1`, `NEXT=${variables.URL}/10`, 'PLAIN=$QUEUE ${QUEUE} pa$$', 'QUEUE=own-mail'],
    },
    settings: {
      beforeRun: 'echo ${UNSET}',
      user: 'app',
      waitFor: [{ address: { host: 'cache', port: 6379 } }],
      backlogUrl: `${variables.URL}/2`,
    },
  });
});

test('any option but a shell command or a rule takes variables', () => {
  const top = { holdKey: '${QUEUE}', instances: '${UNSET:-3}', rules: [{ action: 'Fail', onOutput: '${QUEUE}' }] };
  expect(programOf(given({ command: 'x', backlog: 'rq:${QUEUE}' }, top))).toMatchObject({
    instances: 3,
    settings: { holdKey: 'mail', backlog: { queues: ['mail'] }, rules: [{ onOutput: '${QUEUE}' }] },
  });
});

test('none as the default makes a setting optional', () => {
  expect(programOf(given({ command: 'x', schedule: '${EMPTY:-none}' })).settings.schedule).toBeNull();
});

test('a value that is not UTF-8 keeps its bytes', () => {
  const machine = { variable: (name: string) => (name === 'RAW' ? '\xff' : undefined) };
  const { recipe } = programOf({ file: fileOf({ command: 'x à$RAW', environment: { A: '${RAW}' } }), machine });
  expect([recipe.arguments, recipe.variables]).toEqual([['x', '\xc3\xa0\xff'], ['A=\xff']]);
});

test('no filled-in value is shown', () => {
  const program = { command: '/$QUEUE/x $URL', directory: '/${QUEUE}', user: '${QUEUE}', waitFor: '${URL}' };
  const { plan } = planOf(given(program, { backlog: 'rq:a', backlogUrl: '${URL}' }));
  const shown = explainPlan(plan, []) + JSON.stringify(settingsInForce(plan));
  expect(shown).toContain('/$QUEUE/x $URL');
  expect(shown).not.toMatch(/mail|hunter22|cache/);
  const [first] = plan.programs;
  expect([first?.label, first && conceal(first, 'tried /mail/x in /mail as mail')]).toEqual([
    '/$QUEUE/x',
    'tried /$QUEUE/x in /${QUEUE} as ${QUEUE}',
  ]);
});

test.each(['restartOn: ["${S}"]', 'backlog: ${S}:a', 'envFile: ${S}', 'envFile:\n  - ${S}', 'timeout: ${S}'])(
  'the mistake in %j shows the variable, and not its value',
  (file) => {
    const machine = { variable: (name: string) => (name === 'S' ? 'hunter22' : undefined), isFile: () => false };
    const { problems } = planOf({ file, words: ['x'], machine });
    expect(problems).toEqual([expect.stringContaining('${S}')]);
    expect(problems.join()).not.toContain('hunter22');
  },
);
