import { readdirSync, readlinkSync } from 'node:fs';
import { expect } from 'vitest';
import { asUser, execAs, instancesOf, PERL_SOCKETS, startWorkers, WORKER } from '../support/control.js';
import { needs, needsRoot } from '../support/needs.js';
import { Container, Process, RUNAGAIN, shell, start, test } from '../support/product.js';

const [OWNER, STRANGER] = [1000, 1001];
const refused = (why) => ({ code: 1, stdout: '', stderr: expect.stringMatching(why) });
const perl = (supervisor, script, before = []) => supervisor.enter([...before, 'perl', '-e', PERL_SOCKETS + script]);

async function startBehind(wrapper, options = []) {
  const supervisor = new Container([...wrapper, RUNAGAIN, '--ready-after', '0', ...options, 'sh', '-c', WORKER]);
  await supervisor.printed('up 1');
  return supervisor;
}

test("root and the supervisor's user may send commands; another may only look", async (context) => {
  needsRoot(context);
  const worker = await startBehind(asUser(OWNER), ['--hold-key', 'hidden']);
  for (const args of [['pause'], ['resume'], ['restart'], ['scale', '2']]) {
    expect(await execAs(worker, STRANGER, ...args)).toMatchObject(
      refused(/uid 1001, and only root and .* \(uid 1000\)/),
    );
  }
  const seen = (await execAs(worker, STRANGER, 'status')).stdout;
  expect([/main:0 +running +1 +\d+ +<?\d+Mi/.test(seen), seen.includes('hidden')]).toEqual([true, false]);
  expect((await execAs(worker, OWNER, 'status')).stdout).toContain('hidden');
  expect((await execAs(worker, OWNER, 'pause')).code).toBe(0);
  expect((await execAs(worker, 0, 'resume')).code).toBe(0);
  expect(worker.events('control.accepted').map(({ uid }) => uid)).toEqual([OWNER, 0]);
  expect(worker.warnings).toMatchObject([{ event: 'control.refused' }]);
});

test('a root supervisor with no capabilities takes commands from root', async (context) => {
  needsRoot(context);
  const worker = await startBehind(['setpriv', '--bounding-set=-all']);
  expect((await worker.exec('pause')).code).toBe(0);
});

test('a run that --user made another user is refused', async (context) => {
  needsRoot(context);
  const { code, stderr } = await start(`--user ${STRANGER} --restart never`, '$R pause --no-wait').ended;
  expect([code, stderr]).toEqual([1, expect.stringContaining('uid 1001, and only root may send commands')]);
});

test('another container of the pod is refused, whether or not it shares the processes', async (context) => {
  needsRoot(context);
  // Its state directory is on a volume that both have.
  const worker = await startBehind(asUser(OWNER), ['--state-dir', 'state', '--hold-key', 'hidden']);
  const options = { dir: worker.dir, env: { RUNAGAIN_STATE_DIR: 'state' } };
  const sharing = ['nsenter', '-t', String(await worker.pid()), '-p', 'unshare', '--mount-proc'];
  const script = '$R status --state-dir state; exec $R pause';
  for (const neighbour of [shell(script, options), new Process([...sharing, 'sh', '-c', script], options).ended]) {
    const { code, stdout, stderr } = await neighbour;
    expect([code, stderr]).toEqual([1, expect.stringContaining("outside the supervisor's container")]);
    expect([stdout.includes('main:0'), stdout.includes('hidden')]).toEqual([true, false]);
  }
  expect(await shell('$R pause')).toMatchObject(refused(/One runs in another container/));
  expect(await instancesOf(worker, 'detail')).toEqual(['running']);
});

test("a socket that another user or container has made under a name like the supervisor's is passed over", async (context) => {
  needsRoot(context);
  const worker = await startWorkers(1, '--state-dir none');
  const container = readlinkSync(`/proc/${await worker.pid()}/ns/mnt`).replaceAll(/\D/g, '');
  const imitate = String.raw`socket(S, AF_UNIX, SOCK_STREAM, 0); bind(S, address("runagain/${container}/0/u$<")) or die;
    listen(S, 9); print "listening\n";
    while (accept(my $c, S)) { print $c '{"status":{"state":"held","run":77,"recentRuns":[]},"stateDir":null}' }`;
  await (await perl(worker, imitate, asUser(STRANGER))).printed('listening');
  await new Container(['perl', '-e', PERL_SOCKETS + imitate]).printed('listening');
  expect((await worker.status()).run).toBe(1);
  expect((await worker.exec('pause')).code).toBe(0);
});

test('clients that stall, send rubbish or vanish change nothing, and are bounded', async (context) => {
  needs(context, 'perl');
  const worker = await startWorkers(1, '');
  const descriptors = async () => readdirSync(`/proc/${await worker.pid()}/fd`).length;
  await worker.status();
  const before = await descriptors();
  const clients = await perl(
    worker,
    String.raw`for ("\xff\0\n", "null\n", '{"name":"pause","targets":[1]}' . "\n", '[' x 16000 . "\n", 'x' x 99999) {
      my $s = connected('/control'); syswrite $s, $_; print scalar <$s>;
    }
    syswrite connected('/control'), '{"name":"pause","targets":[]}';
    @idle = map { connected('/control') } 1 .. 200;
    print "idle\n"; $last = $idle[-1]; print scalar <$last>`,
  );
  await clients.printed('idle');
  expect((await descriptors()) - before).toBeLessThanOrEqual(17);
  const answers = (await clients.ended).lines.filter((line) => line !== 'idle');
  expect(answers.map((line) => JSON.parse(line).kind)).toEqual(Array(6).fill('refused'));
  await worker.until(async () => (await descriptors()) <= before);
  expect([worker.lines, worker.log]).toEqual([['up 1'], []]);
});

test('a command is not pushed out by idle clients that queue behind it', async (context) => {
  needs(context, 'perl');
  const worker = await startWorkers(1, '');
  await worker.signal('SIGSTOP');
  const clients = await perl(
    worker,
    String.raw`$s = connected('/control'); syswrite $s, '{"name":"pause","targets":[]}' . "\n";
    @idle = map { connected('/control') } 1 .. 60; print "queued\n"; print <$s>`,
  );
  await clients.printed('queued');
  await worker.signal('SIGCONT');
  expect((await clients.ended).lines.at(-1)).toBe('{"kind":"done"}');
});

test("another user's flood of connections keeps out neither root nor a restart, and is one log line", async (context) => {
  needsRoot(context);
  const worker = await startWorkers(1, '--ready-after 0');
  const flood = await perl(
    worker,
    String.raw`fork; $kind = fork ? '/control' : '';
    while (1) { syswrite $held[$count++ % 200] = connected($kind), "detail\n"; print "flooding\n" if $count == 300 }`,
    asUser(STRANGER),
  );
  await flood.until(() => flood.lines.length === 4);
  expect(await worker.exec('restart')).toMatchObject({ code: 0, stderr: '' });
  await worker.printed('up 2');
  expect(worker.warnings).toHaveLength(1);
});
