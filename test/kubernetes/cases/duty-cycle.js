import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { create, get, kubectl, main, until, untilPod } from '../support/kubectl.js';
import { bare, container, pod } from '../support/manifests.js';

const WINDOW_SECONDS = 60;
// The times go to a file, because kubectl shows only the last two lives of a container.
const WORK = 'start=$EPOCHREALTIME; sleep 2; echo $start $EPOCHREALTIME >>/data/work';

async function spellsOf(name) {
  const text = await kubectl('exec', name, '-c', 'reader', '--', 'cat', '/data/work');
  return text
    .trim()
    .split('\n')
    .map((line) => line.split(' ').map(Number));
}

/** The share of the window, from the first start, that was spent working. */
async function dutyCycleOf(name) {
  const [[opened]] = await until(
    () => spellsOf(name),
    (spells) => spells.length > 0,
  );
  const closed = opened + WINDOW_SECONDS;
  // The clock is the pods' too. By then the last spell that began inside the window has been written.
  await until(Date.now, (now) => now / 1000 > closed + 3);
  const spells = (await spellsOf(name)).filter(([start]) => start < closed);
  return spells.reduce((sum, [start, end]) => sum + Math.min(end, closed) - start, 0) / WINDOW_SECONDS;
}

await describe('a consumer that works 2 s and exits 0', async () => {
  await test('bare, it reaches CrashLoopBackOff; under runagain it never restarts, and works 99% of the time', async (t) => {
    const reader = bare('reader', 'sleep 1d');
    const spec = { terminationGracePeriodSeconds: 1 };
    await create(pod('bare', [bare('main', WORK), reader], spec), pod('supervised', [container(WORK), reader], spec));
    t.after(() => kubectl('delete', 'pod', 'bare', 'supervised'));

    const [looping, without, under] = await Promise.all([
      untilPod('bare', (seen) => main(seen).state.waiting.reason === 'CrashLoopBackOff'),
      dutyCycleOf('bare'),
      dutyCycleOf('supervised'),
    ]);
    const percent = (share) => `${(share * 100).toFixed(2)}%`;
    t.diagnostic(`working, over ${WINDOW_SECONDS} s: ${percent(without)} bare, ${percent(under)} under runagain`);
    assert.equal(main(looping).lastState.terminated.exitCode, 0);
    assert.equal(main(await get('pod', 'supervised')).restartCount, 0);
    assert.ok(without < 0.5, percent(without));
    assert.ok(under >= 0.99, percent(under));
  });
});
