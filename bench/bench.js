// npm run bench [-- MEASURE... [--peers runagain,tini] [--baseline COMMIT]].
// docs/contributing/benchmark.md describes the method.
// Each *-measures.js here exports MEASURES and TARGETS, and may export NEEDS: the programs that a measure runs.
import { readdirSync } from 'node:fs';
import { cpus, release } from 'node:os';
import { parseArgs } from 'node:util';
import { PEERS, runagainAt } from './peers.js';
import { isInstalled, launcherOf } from './rig.js';
import { verdicts } from './targets.js';

const names = readdirSync(new URL('.', import.meta.url)).filter((name) => name.endsWith('-measures.js'));
const files = await Promise.all(names.sort().map((name) => import(`./${name}`)));
const MEASURES = Object.assign({}, ...files.map((file) => file.MEASURES));
const NEEDS = Object.assign({}, ...files.map((file) => file.NEEDS));
const TARGETS = files.flatMap((file) => file.TARGETS);

const options = { peers: { type: 'string' }, baseline: { type: 'string' } };
const { values, positionals } = parseArgs({ allowPositionals: true, options });
const unknown = positionals.find((name) => !(name in MEASURES));
if (unknown) {
  console.error(`There is no measure "${unknown}". Choose from ${Object.keys(MEASURES).join(', ')}`);
  process.exit(2);
}

function available(name, program) {
  if (!isInstalled(program)) console.log(`Skipping ${name}: ${program} is not installed.`);
  return isInstalled(program);
}

const wanted = Object.entries(PEERS).filter(
  ([name]) => name === 'runagain' || (values.peers?.split(',').includes(name) ?? true),
);
const peers = Object.fromEntries(wanted.filter(([name, { program }]) => available(name, program)));
if (values.baseline) peers.baseline = runagainAt(await launcherOf(values.baseline));
console.log(`${cpus().length} x ${cpus()[0].model}, Linux ${release()}, Node ${process.version}\n`);

const rows = [];
for (const name of positionals.length > 0 ? positionals : Object.keys(MEASURES)) {
  if (!(NEEDS[name] ?? []).every((program) => available(name, program))) continue;
  const found = await MEASURES[name](peers);
  for (const figure of new Set(found.map(([each]) => each))) {
    const cells = found
      .filter(([each]) => each === figure)
      .map(([, subject, value]) => `${subject} ${Number(value?.toPrecision(3))}`);
    console.log(`${figure}: ${cells.join('; ')}`);
  }
  rows.push(...found);
}

console.log(`\n${verdicts(TARGETS, rows).join('\n')}`);
