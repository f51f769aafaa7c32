import fc from 'fast-check';
import { expect, test } from 'vitest';
import { AnswerReader } from '../../src/supervisord/listeners/answers.ts';
import { envelopeOf, eventOf, isAmong } from '../../src/supervisord/listeners/events.ts';
import { outcomeOf } from '../../src/supervisord/listeners/results.ts';

/** What a listener that has been sent an event means by these pieces. */
function answersTo(pieces: readonly string[]): readonly string[] {
  const reader = new AnswerReader();
  reader.read('READY\n');
  reader.onEventSent();
  return pieces
    .flatMap((piece) => reader.read(piece))
    .map((answer) =>
      answer.kind !== 'result' ? answer.kind : outcomeOf('default', answer.body).isAccepted ? 'accepted' : 'rejected',
    );
}

test.each([
  ['RESULT 2\nOKREADY\n', ['accepted', 'ready']],
  ['RESULT 4\nFAILREADY\n', ['rejected', 'ready']],
  ['RESULT 4\nOKAYREADY\n', ['rejected', 'ready']],
  ['RESULT 0\nREADY\n', ['rejected', 'ready']],
  ['RESULT 2\nOK\nREADY\n', ['accepted', 'broken']],
  ['RESULT 2\nOKREADY\nREADY\n', ['accepted', 'ready', 'broken']],
  ['RESULT two\nOKREADY\n', ['broken']],
  ['x'.repeat(100), ['broken']],
])('%j means the same however it is split', (text, kinds) => {
  fc.assert(
    fc.property(fc.array(fc.nat(text.length)), (cuts) => {
      const ends = [...cuts.toSorted((one, other) => one - other), text.length];
      expect(answersTo(ends.map((end, index) => text.slice(ends[index - 1] ?? 0, end)))).toEqual(kinds);
    }),
  );
});

test('no name adds a field or a line to a header', () => {
  const keysOf = (line = ''): readonly string[] => line.split(/\s/).map((field) => field.replace(/:[^:]*$/, ''));
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(' ', ':', '\n', '\r', '\t', '\u2028', '\x1c', 'é', 'a') }),
      (name) => {
        const process = { program: 'p', instance: 0, name, group: name };
        const event = eventOf({
          kind: 'process',
          process,
          from: 'STARTING',
          to: 'RUNNING',
          pid: 7,
          tries: 0,
          exit: null,
          spawnError: null,
        });
        const lines = envelopeOf({ ...event, serial: 1, poolSerial: 2 }, name, name)
          .toString()
          .split('\n');
        expect(lines.map((line) => keysOf(line))).toEqual([
          ['ver', 'server', 'serial', 'pool', 'poolserial', 'eventname', 'len'],
          ['processname', 'groupname', 'from_state', 'pid'],
        ]);
      },
    ),
  );
});

test('a name stands for its subtypes, and for no longer name', () => {
  const names = ['TICK_5', 'TICK_60', 'PROCESS_STATE_FATAL', 'PROCESS_LOG_STDOUT'];
  const among = (wanted: string): readonly string[] => names.filter((name) => isAmong(name, [wanted]));
  expect(['EVENT', 'TICK', 'TICK_6', 'PROCESS_STATE'].map(among)).toEqual([
    names,
    ['TICK_5', 'TICK_60'],
    [],
    ['PROCESS_STATE_FATAL'],
  ]);
});
