import { expect } from 'vitest';
import { needs } from '../support/needs.js';
import { shell, test } from '../support/product.js';

const TOKYO = '/usr/share/zoneinfo/Asia/Tokyo';
// Each second of this hour and the next, by the local clock. In UTC those are at least 8 hours away.
const RUN_NOW = `exec $R --max-runs 1 --schedule "* * $(date +%H),$(date -d '1 hour' +%H) * * *" -- date +%z`;

for (const [what, setup] of [
  ["the host's /etc/localtime mounted", `mount --bind ${TOKYO} /etc/localtime`],
  ['TZ=JST-9', 'export TZ=JST-9'],
]) {
  test(`with ${what}, a schedule fires when date says so`, async (context) => {
    needs(context, 'tzdata', `test -e ${TOKYO} -a -e /etc/localtime`);
    expect(await shell(`${setup}; ${RUN_NOW}`)).toMatchObject({ code: 0, stdout: '+0900\n' });
  });
}

test('a day field that starts with * narrows the other one', async () => {
  // Two days on is neither today nor, should midnight pass, tomorrow.
  const days = (later) => `--schedule "* * * */1 * $(date -d '${later} days' +%w)"`;
  const { stdout } = await shell(`$R check ${days(2)} | grep 'next times'; date -d '2 days' +%F`);
  const [times, day] = stdout.split('\n');
  expect(times).toContain(`next times: ${day} 00:00:00`);
});
