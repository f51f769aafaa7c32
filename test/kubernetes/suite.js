// Runs inside the lab: builds the images, then runs each file of cases/ in turn.
import { spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { run } from 'node:test';
import { ROOT } from '../../scripts/root.js';
import { buildImages } from './support/images.js';
import { kubectl } from './support/kubectl.js';

const CASES = join(ROOT, 'test/kubernetes/cases');
const asked = process.argv.slice(2).map((name) => `${name}.js`);
const files = (asked.length > 0 ? asked : readdirSync(CASES)).map((name) => join(CASES, name));
const count = { passed: 0, failed: 0 };

function report(outcome, name, error) {
  count[outcome]++;
  console.log(`${outcome === 'passed' ? 'ok    ' : 'FAILED'} ${name}`);
  if (error) console.log(error.cause ?? error);
}

async function runCases() {
  // One file at a time, so that nothing competes with the one that measures.
  for await (const { type, data } of run({ files, concurrency: 1 })) {
    const isGroup = data.details?.type === 'suite';
    if (type === 'test:pass' && !isGroup) report('passed', data.name);
    if (type === 'test:fail' && data.details.error.failureType !== 'subtestsFailed')
      report('failed', data.name, data.details.error);
    if (isGroup && type !== 'test:complete')
      console.log(`       ${Math.round(data.details.duration_ms / 1000)} s for ${data.name}`);
    if (type === 'test:diagnostic' && data.nesting > 0) console.log(`       ${data.message}`);
    if (type === 'test:stderr') process.stdout.write(data.message);
  }
}

try {
  await buildImages();
  await kubectl('label', 'namespace', 'default', 'pod-security.kubernetes.io/enforce=restricted');
  spawn('redis-server', ['--bind', '127.0.0.1', '--save', ''], { stdio: 'ignore' }).unref();
  await runCases();
} catch (error) {
  report('failed', 'setting up', error);
}
console.log(`${count.passed} passed, ${count.failed} failed`);
process.exitCode = count.failed > 0 || count.passed === 0 ? 1 : 0;
