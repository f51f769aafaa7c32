// A real Prometheus scrapes a real pool, with the shipped relabelings and rules, and answers the dashboard's queries.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { ROOT } from '../../scripts/root.js';
import { needs } from '../support/needs.js';
import { Container, Process, RUNAGAIN, scratch, test, until } from '../support/product.js';
import { EXAMPLES, freePort, load } from '../support/prometheus.js';

const DASHBOARD = JSON.parse(readFileSync(join(ROOT, 'examples/grafana/dashboard.json'), 'utf8'));
const LIMIT = 2 ** 30;
const ALL = { namespace: '.*', workload: '.*', program: '.*' };

const PROGRAMS = {
  steady: { command: 'sleep 1d', instances: 3 },
  working: { command: ['sh', '-c', ': >busy; exec sleep 1d'], busyFile: 'busy' },
  hasty: { command: ['true'], instances: 2 },
  flaky: { command: ['false'], maxRetries: 'unlimited', backoff: '500ms', backoffMax: '500ms' },
  aging: { command: 'sleep 1d', maxLifetime: '1s' },
  stuck: { command: 'sleep 1d', timeout: '1s', maxRetries: 'unlimited', backoffMax: '1s' },
  dead: { command: ['false'], maxRetries: 0, essential: false },
  done: { command: ['true'], restart: 'on-failure', essential: false },
  resting: { command: 'sleep 1d', instances: 2 },
  swamped: { command: 'sleep 1d', instances: '1-2', backlogCmd: 'seq 9 999 | while read n; do echo $n; sleep 1; done' },
  blind: { command: 'sleep 1d', instances: '1-2', backlogCmd: 'false' },
  tardy: { command: 'sleep 1d', schedule: '* * * * * *', stopSignal: 'TERM' },
  doomed: { command: ['false'], schedule: '* * * * * *' },
};

// What Kubernetes' service discovery would say of the pod, and the label that the operator makes of it.
const DISCOVERED = {
  __meta_kubernetes_namespace: 'shop',
  __meta_kubernetes_pod_name: 'mail-sender-7d9c5b-x2x4z',
  __meta_kubernetes_pod_controller_kind: 'ReplicaSet',
  __meta_kubernetes_pod_controller_name: 'mail-sender-7d9c5b',
  namespace: 'shop',
};

async function startPool(address) {
  // Covers the machine's cgroups, in this mount namespace only, with files that state a limit.
  const script = `mounts=$(awk '/ - cgroup2? /{print $5}' /proc/self/mountinfo); mount -t tmpfs none /sys/fs/cgroup
    for each in $mounts; do mkdir -p $each; echo ${LIMIT} | tee $each/memory.max >$each/memory.limit_in_bytes; done
    exec ${RUNAGAIN} --config pool.json --listen ${address}`;
  const dir = scratch({ 'pool.json': JSON.stringify({ programs: PROGRAMS }) });
  const pool = new Container(['sh', '-ec', script], { dir });
  await pool.logged('run.ended');
  expect((await pool.exec('pause', 'resting')).code).toBe(0);
}

/** Resolves to a function that asks Prometheus' API. */
async function startPrometheus(target) {
  const [{ relabelings }] = load('podmonitor.yaml').spec.podMetricsEndpoints;
  const job = {
    job_name: 'podMonitor/monitoring/runagain/0',
    static_configs: [{ targets: [target], labels: DISCOVERED }],
    relabel_configs: relabelings.map(({ sourceLabels, targetLabel, ...rest }) => ({
      ...rest,
      source_labels: sourceLabels,
      target_label: targetLabel,
    })),
  };
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: ['alerts.yaml', 'capacity-alerts.yaml'].map((name) => join(EXAMPLES, name)),
    scrape_configs: [job],
  };
  const address = `127.0.0.1:${await freePort()}`;
  const flags = ['--config.file=config.json', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  const server = new Process(['prometheus', ...flags], { dir: scratch({ 'config.json': JSON.stringify(config) }) });
  await server.until(() => server.stderr.includes('Server is ready to receive'));
  return async (path, parameters = {}) => {
    const answer = await (await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(parameters)}`)).json();
    expect(answer.status, JSON.stringify([parameters, answer])).toBe('success');
    return answer.data;
  };
}

function expand(query, chosen) {
  const values = { __rate_interval: '8s', __range: '1m', ...chosen };
  return query.replaceAll(/\$(\w+)/g, (whole, name) => values[name] ?? expect.unreachable(`${whole} is no variable`));
}

/** What the dashboard would show: each panel's values by their legends. With all programs chosen, every query has some. */
async function panelsOf(ask, chosen) {
  const shown = {};
  for (const { title, targets } of DASHBOARD.panels) {
    shown[title] = {};
    for (const { expr, legendFormat = 'value' } of targets) {
      const { result } = await ask('query', { query: expand(expr, chosen) });
      if (chosen === ALL) expect(result, expr).not.toEqual([]);
      for (const { metric, value } of result) {
        expect(Number(value[1]), expr).toBeGreaterThanOrEqual(0);
        shown[title][legendFormat.replaceAll(/\{\{(\w+)\}\}/g, (_whole, label) => metric[label])] = Number(value[1]);
      }
    }
  }
  return shown;
}

async function variablesOf(ask) {
  const choices = {};
  for (const { name, query } of DASHBOARD.templating.list.filter(({ type }) => type === 'query')) {
    const [, series, label] = /^label_values\((.*), (\w+)\)$/.exec(query);
    choices[name] = await ask(`label/${label}/values`, { 'match[]': expand(series, ALL) });
  }
  return choices;
}

const aboveZero = (values) => Object.keys(values).filter((legend) => values[legend] > 0);
const ofPrograms = (...names) => names.map((name) => `mail-sender ${name}`);

test('each query of the dashboard shows what a pool is doing, and the alerts see it too', async (context) => {
  needs(context, 'prometheus');
  needs(context, 'a cgroup file system', 'grep -qE " - cgroup2 | - cgroup .*memory" /proc/self/mountinfo');
  const address = `127.0.0.1:${await freePort()}`;
  await startPool(address);
  const ask = await startPrometheus(address);
  const hasResult = async (query) => (await ask('query', { query })).result.length > 0;
  await until(() => hasResult('count_over_time(runagain_ready[1m]) > 10'));

  const programs = Object.keys(PROGRAMS).toSorted();
  expect(await variablesOf(ask)).toEqual({ namespace: ['shop'], workload: ['mail-sender'], program: programs });

  const all = await panelsOf(ask, ALL);
  expect(aboveZero(all['Work rate'])).toEqual(ofPrograms('hasty'));
  expect(aboveZero(all.Failures).toSorted()).toEqual(ofPrograms('doomed', 'flaky', 'stuck'));
  expect(aboveZero(all['Recycles by cause'])).toEqual(['max-lifetime']);
  expect(all['Instances by state']).toMatchObject({ paused: 2, finished: 1, failed: 1 });
  expect(all['Memory by program']['mail-sender limit']).toBe(LIMIT);
  expect(all['Memory against the limit']['mail-sender']).toBeGreaterThan(0);
  expect(all['Memory against the limit']['mail-sender']).toBeLessThan(0.5);
  expect([all['Pods not ready'].value, all['Runs OOM-killed'].value]).toEqual([1, 0]);
  expect(all['Runs ended as hung'].value).toBeGreaterThan(0);
  expect(aboveZero(all['Instances failed for good'])).toEqual(ofPrograms('dead'));
  expect(aboveZero(all['Scheduled times skipped'])).toContain('mail-sender tardy');
  expect(aboveZero(all.Backlog)).toEqual(ofPrograms('swamped'));
  expect(all['Busy instances against all']).toMatchObject({
    'mail-sender working busy': 1,
    'mail-sender steady busy': 0,
    'mail-sender steady all': 3,
  });
  expect(all['Wanted size against the maximum']).toEqual({
    'mail-sender blind wanted': 1,
    'mail-sender blind maximum': 2,
    'mail-sender swamped wanted': 2,
    'mail-sender swamped maximum': 2,
  });

  const steady = await panelsOf(ask, { namespace: 'shop', workload: 'mail-sender', program: 'steady' });
  expect([steady['Instances running'].value, aboveZero(steady.Failures)]).toEqual([3, []]);

  // An alert is listed from the moment its condition holds, long before it fires.
  const pending = async (name) =>
    (await ask('alerts')).alerts.filter(({ labels }) => labels.alertname === name).map(({ labels }) => labels);
  const [storm] = await until(async () => {
    const alerts = await pending('RunagainExitingQuickly');
    return alerts.length > 0 && alerts;
  });
  expect(storm).toMatchObject({ job: 'runagain', instance: 'shop/mail-sender-7d9c5b-x2x4z' });
  const programsOf = async (name) => (await pending(name)).map(({ program }) => program).toSorted();
  expect(await programsOf('RunagainLeftPaused')).toEqual(['resting']);
  expect(await programsOf('RunagainPoolUnderStrength')).toEqual(['flaky', 'stuck']);
  expect(await programsOf('RunagainInstanceFailed')).toEqual(['dead']);
  expect(await programsOf('RunagainBacklogGrowingAtMax')).toEqual(['swamped']);
  expect(await programsOf('RunagainBacklogUnreadable')).toEqual(['blind']);
  expect(await programsOf('RunagainScheduleFailing')).toEqual(['doomed']);
  expect(await programsOf('RunagainScheduleSkipped')).toContain('tardy');
  const { groups } = await ask('rules');
  expect(groups.flatMap(({ rules }) => rules).filter(({ health }) => health !== 'ok')).toEqual([]);
});
