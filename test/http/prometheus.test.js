import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { IDLE, start, test } from '../support/product.js';
import { EXAMPLES, freePort, load, rulesOf } from '../support/prometheus.js';

const RULES = rulesOf('alerts.yaml');

function promtool(context, args, input) {
  needs(context, 'promtool');
  const { status, stdout, stderr } = spawnSync('promtool', args, { cwd: EXAMPLES, input, encoding: 'utf8' });
  return { status, output: stdout + stderr };
}

/** The metrics of a supervisor that had a clean, a recycled and a failed run, and now holds. */
async function scrape() {
  const address = `127.0.0.1:${await freePort()}`;
  const supervisor = start(
    `--listen ${address} --restart-on HUP --max-retries 0 --hold failure`,
    `case $RUNAGAIN_RUN in 1) exit 0;; 3) exit 7;; esac; ${IDLE}`,
  );
  await supervisor.printed('ready');
  await supervisor.signal('SIGHUP');
  await supervisor.until(async () => (await supervisor.status()).state === 'held');
  return (await fetch(`http://${address}/metrics`)).text();
}

test('promtool accepts the alert rules', (context) => {
  const { status, output } = promtool(context, ['check', 'rules', 'alerts.yaml']);
  expect(status, output).toBe(0);
  expect(output).toContain(`${RULES.length} rules found`);
});

for (const file of ['alerts', 'capacity-alerts']) {
  test(`each alert of ${file}.yaml passes unit tests in which it fires and in which it does not`, (context) => {
    const { status, output } = promtool(context, ['test', 'rules', `${file}.test.yaml`]);
    expect(status, output).toBe(0);
    const cases = load(`${file}.test.yaml`).tests.flatMap((group) => group.alert_rule_test);
    for (const { alert } of rulesOf(`${file}.yaml`).filter((rule) => rule.alert)) {
      const fires = cases.filter(({ alertname }) => alertname === alert).map((one) => one.exp_alerts.length > 0);
      expect(new Set(fires), alert).toEqual(new Set([true, false]));
    }
  });
}

test('promtool accepts the metrics after clean, recycled and failed runs', async (context) => {
  const metrics = await scrape();
  for (const outcome of ['clean', 'recycled', 'failed']) {
    expect(metrics).toContain(`\nrunagain_runs_total{outcome="${outcome}"} 1\n`);
  }
  expect(promtool(context, ['check', 'metrics'], metrics)).toEqual({ status: 0, output: '' });
});

test('each series that the rules name is served, labels and all', async () => {
  const lines = (await scrape()).split('\n');
  const served = lines.map((line) => line.split(' ')[0]);
  const named = RULES.flatMap(({ expr }) => expr.match(/runagain_\w+(\{[^}]*\})?/g) ?? []);
  expect(named).not.toEqual([]);
  expect(named.filter((series) => !served.includes(series))).toEqual([]);
  // What RunagainHeldAfterFailure takes a failed hold to look like.
  expect(lines).toEqual(expect.arrayContaining(['runagain_state{state="held"} 1', 'runagain_ready 0']));
});
