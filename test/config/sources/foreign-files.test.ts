import { expect, test } from 'vitest';
import { planOf } from '../../support/settings.ts';

test.each([
  ['web: bundle exec puma -C config/puma.rb\nworker: bundle exec sidekiq\n', 'a Procfile'],
  ['# jobs\nworker: php artisan queue:work\n', 'a Procfile'],
  ['MAILTO=""\n# m h dom mon dow\n*/5 * * * MON-FRI root ./report\n', 'a crontab'],
  ['@daily ./report\n', 'a crontab'],
  ['module.exports = {\n  apps: [{ script: "a.js" }],\n};\n', 'a pm2 file'],
  ['{"apps": [{"script": "a.js"}]}', 'a pm2 file'],
  ['apps:\n  - script: a.js\n', 'a pm2 file'],
])('%j is named as %s, with the page that translates it', (file, kind) => {
  expect(planOf({ file }).problems).toEqual([expect.stringMatching(`^c.yaml: this is ${kind},.*migrating.md#`)]);
});

test.each(['worker: sidekiq # known', 'programs:\n  apps: {command: x}\n  web: {command: y}'])('%j is ours', (file) => {
  expect(planOf({ file, words: ['x'] }).problems).toEqual([]);
});

test("a hint for one of pm2's durations converts its milliseconds", () => {
  const { problems, warnings } = planOf({
    file: 'kill_timeout: 30000\nrestart_delay: 2000',
    words: ['--listen-timeout', '1500', 'x'],
  });
  expect([...problems, ...warnings]).toEqual([
    expect.stringMatching(/--ready-timeout 1(\.5s|s500ms)$/),
    expect.stringContaining('"stopTimeout: 30s"'),
    expect.stringMatching(/means 2000 seconds.*"restartDelay: 2s"/),
  ]);
});
