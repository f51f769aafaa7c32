// npm run bench [-- MEASURE... [--peers runagain,tini]]. docs/performance.md describes the method.
import { cpus, release } from 'node:os';
import { parseArgs } from 'node:util';
import { MEASURES } from './measures.js';
import { PEERS } from './peers.js';
import { isInstalled } from './rig.js';

const TARGETS = [
  ['gap, median (ms)', 'gap, median (ms)', 'bash loop', 1],
  ['start (ms)', 'start (ms)', 'empty Node', 1.4],
  ['idle memory (MB)', 'idle memory (MB)', 'empty Node', 1.2],
  ['1 GiB of output (s)', '1 GiB of output (s)', 'direct', 2.5],
  ['1 GiB from head -c (s)', '1 GiB from head -c (s)', 'direct', 2.5],
  ['after 20,000 restarts: memory (MB)', 'idle memory (MB)', 'empty Node', 1.5],
  ['after 200,000 restarts: memory (MB)', 'idle memory (MB)', 'empty Node', 1.5],
];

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
  if (name === 'redis' && !(available(name, 'redis-server') && available(name, 'php'))) continue;
  const found = await MEASURES[name](peers);
  for (const figure of new Set(found.map(([each]) => each))) {
    const cells = found
      .filter(([each]) => each === figure)
      .map(([, subject, value]) => `${subject} ${Number(value?.toPrecision(3))}`);
    console.log(`${figure}: ${cells.join('; ')}`);
  }
  rows.push(...found);
}

console.log();
const valueOf = (figure, subject) => rows.find((row) => row[0] === figure && row[1] === subject)?.[2];
for (const [figure, baseFigure, base, most] of TARGETS) {
  const ratio = valueOf(figure, 'runagain') / valueOf(baseFigure, base);
  if (!Number.isNaN(ratio))
    console.log(`${figure}: ${ratio.toFixed(2)} x ${base}, target ${most}: ${ratio <= most ? 'met' : 'MISSED'}`);
}
