// Lives with several instances, overlaps, a pipeline or hooks. Each run numbers its own jobs, and lists them in the ledger.
import { strict as assert } from 'node:assert';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../support/random.js';
import { lineOfJob } from './check.js';
import { live, pickerOf, read } from './life.js';

const HOOKS = [
  '--before-run',
  '(sleep 1000 &)',
  '--after-run',
  'echo $RUNAGAIN_RUN >>after',
  '--health-cmd',
  'true',
  '--health-interval',
  '2ms',
];
// One life in ten goes on this long, to show that nothing grows.
const [WARM_RUNS, MIDDLE_RUNS, LONG_RUNS] = [500, 3000, 6000];
const MOST_GROWTH_KIB = 6144;

/** Garbage makes memory rise and fall by megabytes, so it is the low points that are compared. */
async function expectFlat(directory, supervisor, instances) {
  const lowestUntil = async (runs) => {
    const lowest = { memory: Infinity, descriptors: Infinity };
    do {
      await sleep(100);
      lowest.memory = Math.min(
        lowest.memory,
        Number(/^RssAnon:\s+(\d+)/m.exec(read(`/proc/${supervisor()}/status`))[1]),
      );
      lowest.descriptors = Math.min(lowest.descriptors, readdirSync(`/proc/${supervisor()}/fd`).length);
    } while (parseInt(read(join(directory, 'ledger')).slice(-100).split('\n').at(-2) ?? 0) < runs);
    return lowest;
  };
  await lowestUntil(WARM_RUNS);
  const [warm, late] = [await lowestUntil(MIDDLE_RUNS), await lowestUntil(LONG_RUNS)];
  // Each instance's log is open only during a run.
  assert.ok(
    late.descriptors - warm.descriptors <= instances,
    `descriptors went from ${warm.descriptors} to ${late.descriptors}`,
  );
  assert.ok(late.memory - warm.memory < MOST_GROWTH_KIB, `memory went from ${warm.memory} to ${late.memory} KiB`);
}

function checkPool({ code, stdout, stderr, ledger, startsAtStop, message }, { mostRuns, hooks, directory }) {
  const entries = ledger
    .split('\n')
    .filter(Boolean)
    .map((line) => line.split(' '));
  const ofKind = (kind) => entries.filter((entry) => entry[1] === kind);
  const lines = stdout.split(/(?<=\n)/).filter(Boolean);
  const printed = lines.map((line) => parseInt(line));
  assert.ok(
    lines.every((line, index) => line === lineOfJob(printed[index], 200_000)),
    'a torn line',
  );
  const byNumber = (a, b) => a - b;
  assert.deepEqual(
    printed.toSorted(byNumber),
    ofKind('job')
      .map(([, , job]) => Number(job))
      .toSorted(byNumber),
    'not each job once',
  );
  const seen = new Set();
  for (const job of printed) {
    assert.ok(job % 100 === 0 || seen.has(job - 1), `job ${job} is out of order`);
    seen.add(job);
  }
  assert.deepEqual(ofKind('stray'), [], "a run met a leftover of its instance's last run");
  assert.equal(ofKind('end').length, ofKind('start').length, 'a run was cut off');
  assert.ok(ofKind('start').length <= startsAtStop + mostRuns, 'a run started after the stop');

  const log = stderr
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .map((line) => JSON.parse(line));
  const runs = log.filter(({ event }) => event === 'run.ended');
  const codes = new Map(runs.map(({ run, exitCode }) => [run, exitCode]));
  assert.equal(codes.size, runs.length, 'a run was reported twice');
  for (const [run, , exitCode] of ofKind('end'))
    assert.equal(codes.get(Number(run)), Number(exitCode), `the code of run ${run}`);
  if (hooks)
    assert.deepEqual(
      read(join(directory, 'after')).split('\n').filter(Boolean).map(Number).toSorted(byNumber),
      [...codes.keys()].toSorted(byNumber),
      'after-run',
    );
  assert.deepEqual([message.reason, message.exitCode], ['Stopped', code]);
  return { runs: runs.length, jobs: printed.length, bytes: stdout.length };
}

/** The same pool from a supervisord file, whose instances share one rotated log file. */
function asSupervisordFile(directory, command, instances, maxBytes) {
  const keys = [
    '[program:main]',
    `command=${command.join(' ')}`,
    `numprocs=${instances}`,
    'process_name=main%(process_num)d',
    'autorestart=true',
    'exitcodes=0,12',
    'startsecs=0',
    'stdout_logfile=out.log',
    // This also sends it to stdout, with which the files are compared.
    'stdout_syslog=true',
    `stdout_logfile_maxbytes=${maxBytes}`,
    'stdout_logfile_backups=2000',
    'stderr_logfile=NONE',
  ];
  writeFileSync(join(directory, 's.conf'), keys.join('\n'));
  return ['--config', 's.conf'];
}

/** Returns how many there are. */
function checkLogFiles(directory, stdout) {
  const texts = readdirSync(directory)
    .filter((name) => name.startsWith('out.log'))
    .map((name) => read(join(directory, name)));
  const linesOf = (text) => text.split(/(?<=\n)/).filter(Boolean);
  const inOrder = (lines) => lines.toSorted((one, other) => Number(one > other) - Number(one < other)).join('');
  assert.ok(inOrder(texts.flatMap(linesOf)) === inOrder(linesOf(stdout)), 'the log files are not stdout');
  return texts.length;
}

export async function liveAsPool(seed, directory, worker) {
  const random = seededRandom(seed);
  const pick = pickerOf(random);
  const isLong = seed % 20 === 10;
  const instances = isLong ? 4 : pick([null, 1, 2, 4, 8]);
  const overlap = instances !== null && !isLong && random() < 0.3;
  const hooks = !isLong && random() < 0.4;
  const hasLogFiles = instances !== null && !isLong && random() < 0.3;
  const options = [
    ...`--min-uptime 0 --backoff 0 --max-retries unlimited --restart-on HUP --ready-after ${pick(['0', '3ms'])}`.split(
      ' ',
    ),
    ...(hasLogFiles ? [] : ['-e', '12']),
    ...(instances && !hasLogFiles ? ['--instances', String(instances)] : []),
    ...(overlap ? ['--overlap'] : []),
    ...(hooks ? HOOKS : []),
  ];
  // What a run from a supervisord file leaves goes on beside the next one.
  const command = [worker, overlap || hasLogFiles ? 'overlapping' : 'own-jobs', String(seed)];
  const pipeline = !isLong && random() < 0.4 ? ['bash', '-c', 'exec "$@" > >(cat | cat)', 'bash'] : [];
  const beforeStop = (supervisor) => isLong && expectFlat(directory, supervisor, instances);
  const work = hasLogFiles
    ? asSupervisordFile(directory, command, instances, pick(['0', '300KB', '5MB']))
    : ['--', ...pipeline, ...command];
  const life = await live(directory, [...options, ...work], random, beforeStop);
  const logFiles = hasLogFiles ? checkLogFiles(directory, life.stdout) : 0;
  return { ...checkPool(life, { mostRuns: (instances ?? 1) * (overlap ? 2 : 1), hooks, directory }), logFiles };
}
