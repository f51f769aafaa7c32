// Holds one life of the supervisor against the worker's own account.
import { strict as assert } from 'node:assert';

export function lineOfJob(job, longest) {
  return `${job} ${String.fromCharCode(97 + (job % 26)).repeat(job % 97 === 0 ? longest : (job * 7919) % 900)}\n`;
}

const expectedStdout = (jobs) => Array.from({ length: jobs }, (_, job) => lineOfJob(job, 300_000)).join('');

export function check({ code, stdout, stderr, ledger, jobs, maxRetries, startsAtStop, message }) {
  assert.ok(stdout === expectedStdout(jobs), `stdout is not jobs 0 to ${jobs - 1}, each once`);
  const lines = stderr.split('\n').filter(Boolean);
  const everyFifth = Array.from({ length: Math.ceil(jobs / 5) }, (_, index) => `job ${index * 5}`);
  assert.deepEqual(
    lines.filter((line) => !line.startsWith('{')),
    everyFifth,
    'stderr',
  );

  const entries = ledger
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  const ofKind = (kind) => entries.filter((entry) => entry[1] === kind);
  assert.deepEqual(ofKind('stray'), [], 'a run met a zombie or a leftover');
  // One run may have been started, and not yet have said so, as the stop was sent.
  if (startsAtStop !== null) assert.ok(ofKind('start').length <= startsAtStop + 1, 'a run started after the stop');

  const log = lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line));
  const runs = log.filter(({ event }) => event === 'run.ended');
  const trueCodes = new Map(ofKind('end').map(([run, , exitCode]) => [Number(run), Number(exitCode)]));
  assert.equal(trueCodes.size, ofKind('start').length, 'a run was cut off');
  assert.ok(runs.length >= Math.max(0, ...trueCodes.keys()), 'a run went unreported');
  let [inARow, lastCode] = [0, 143];
  for (const [index, { run, exitCode, signal, outcome, cause }] of runs.entries()) {
    assert.equal(run, index + 1);
    assert.ok(inARow <= maxRetries, 'a run after the cap');
    // A signal of ours can kill a worker before its first instruction.
    if (trueCodes.has(run)) assert.equal(exitCode, trueCodes.get(run), `the code of run ${run}`);
    else assert.match(signal, /^SIG(TERM|USR1|RTMIN\+1)$/);
    const wasRecycled = cause === 'restart-on' && exitCode !== 137;
    assert.equal(outcome, wasRecycled ? 'recycled' : exitCode === 0 || exitCode === 12 ? 'clean' : 'failed');
    inARow = { clean: 0, recycled: inARow, failed: inARow + 1 }[outcome];
    lastCode = outcome === 'failed' ? exitCode : 0;
  }

  const finishes = log.filter(({ event }) => event === 'finished').map(({ reason }) => reason);
  const possible = [
    ...(inARow > maxRetries ? ['RetriesExhausted'] : []),
    ...(startsAtStop === null ? [] : ['Stopped']),
  ];
  assert.ok(finishes.length === 1 && possible.includes(finishes[0]), `finished as ${finishes.join()}`);
  assert.deepEqual([code, message.reason, message.exitCode], [lastCode, finishes[0], lastCode]);
  return { runs: runs.length, jobs, bytes: stdout.length };
}
