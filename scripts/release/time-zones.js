// Checks a standalone copy's Node, which has lost most of ICU's data, against the whole Node that it was made from.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

/** Each zone's local time on two days of every month for three years. It runs in both Nodes, so it imports nothing. */
function timesIn(zones) {
  const dates = Array.from({ length: 72 }, (_, index) => Date.UTC(2026, index >> 1, index % 2 ? 28 : 10, index % 24));
  return zones.map((timeZone) => {
    const clock = new Intl.DateTimeFormat('en-US', { timeZone, dateStyle: 'short', timeStyle: 'full' });
    return dates.map((date) => clock.format(date)).join();
  });
}

export function zonesThatDiffer(library) {
  const zones = ['UTC', ...Intl.supportedValuesOf('timeZone')];
  const script = `JSON.stringify((${timesIn.toString()})(${JSON.stringify(zones)}))`;
  const options = { env: { LD_LIBRARY_PATH: library }, encoding: 'utf8', maxBuffer: Infinity };
  const slimmed = JSON.parse(execFileSync(join(library, 'loader'), [join(library, 'node'), '-p', script], options));
  const whole = timesIn(zones);
  return zones.filter((_, index) => slimmed[index] !== whole[index]);
}
