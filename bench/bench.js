// npm run bench [-- MEASURE... [--peers runagain,tini]]. docs/performance.md describes the method.
import { cpus, release } from 'node:os';
import { parseArgs } from 'node:util';
import { MEASURES as SINGLE_MEASURES } from './measures.js';
import { PEERS } from './peers.js';
import { POOL_MEASURES } from './pool-measures.js';
import { isInstalled } from './rig.js';
import { verdicts } from './targets.js';

const MEASURES = { ...SINGLE_MEASURES, ...POOL_MEASURES };

const { values, positionals } = parseArgs({ allowPositionals: true, options: { peers: { type: 'string' } } });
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
console.log(`${cpus().length} x ${cpus()[0].model}, Linux ${release()}, Node ${process.version}\n`);

const rows = [];
for (const name of positionals.length > 0 ? positionals : Object.keys(MEASURES)) {
  if (name.endsWith('redis') && !(available(name, 'redis-server') && available(name, 'php'))) continue;
  const found = await MEASURES[name](peers);
  for (const figure of new Set(found.map(([each]) => each))) {
    const cells = found
      .filter(([each]) => each === figure)
      .map(([, subject, value]) => `${subject} ${Number(value?.toPrecision(3))}`);
    console.log(`${figure}: ${cells.join('; ')}`);
  }
  rows.push(...found);
}

console.log(`\n${verdicts(rows).join('\n')}`);
