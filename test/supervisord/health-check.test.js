// What images rely on most: `supervisorctl status` as a health check, and a listener that acts on events.
import { expect } from 'vitest';
import { idle, program, test } from '../support/supervisord-pair.js';

// Notes each event's name and payload, and rejects the first that it is sent.
const LISTENER = `while echo READY && read -r header; do
  name=\${header#*eventname:}
  [ -e events ] && answer='2\\nOK' || answer='4\\nFAIL'
  echo "\${name%% *} $(dd bs=1 count="\${header##*len:}" 2>/dev/null)" >>events
  printf "RESULT $answer"
done`;
const broken = program('broken', 'false', 'startsecs=60', 'startretries=0');

test('status exits 0 only if each process that it is asked about is running', async (pair) => {
  await pair.start(idle('web'), idle('spare', 'autostart=false'), broken, program('once', 'true', 'startsecs=0'));
  await pair.reach('broken FATAL', 'once EXITED');
  const asked = ['status web', 'status', 'status broken', 'status spare', 'status once', 'status nobody'];
  const results = await Promise.all(asked.map((words) => pair.ctl(words)));
  expect(results.map(({ code }) => code)).toEqual([0, 3, 3, 3, 3, 4]);
  expect(results[2].stdout).toMatch(/^broken +FATAL +Exited too quickly/);
  pair.signal('SIGTERM');
  await pair.ended;
  expect((await pair.ctl('status')).code).toBe(4);
});

test('a listener gets the events that it asks for, and gets one again that it rejected', async (pair) => {
  pair.write('listener', LISTENER);
  const ear = '[eventlistener:ear]\ncommand=sh listener\nevents=PROCESS_STATE_FATAL,PROCESS_STATE_STOPPED\nstartsecs=0';
  await pair.start(ear, idle('web'), broken);
  await pair.reach('broken FATAL');
  await pair.ctl('stop web');
  await pair.until(() => pair.read('events').includes('STOPPED'));
  expect(
    pair
      .read('events')
      .replace(/pid:\d+/, 'pid:N')
      .split('\n'),
  ).toEqual([
    'PROCESS_STATE_FATAL processname:broken groupname:broken from_state:BACKOFF',
    'PROCESS_STATE_FATAL processname:broken groupname:broken from_state:BACKOFF',
    'PROCESS_STATE_STOPPED processname:web groupname:web from_state:STOPPING pid:N',
    '',
  ]);
});

test('a listener that rejects everything is asked less and less often', async (pair) => {
  pair.write('listener', LISTENER.replace('2\\nOK', '4\\nFAIL').replace('>>events', '>>events; date +%s%3N >>times'));
  await pair.start('[eventlistener:ear]\ncommand=sh listener\nevents=PROCESS_STATE_FATAL\nstartsecs=0', broken);
  const times = () => pair.read('times').split('\n').filter(Boolean).map(Number);
  await pair.until(() => times().length >= 5);
  expect(times()[4] - times()[0]).toBeGreaterThan(700);
});
