// The suite's only view of the cluster.
import { setTimeout as sleep } from 'node:timers/promises';
import { execute } from './execute.js';

export const kubectl = (...args) => execute('kubectl', args);

export const create = (...items) =>
  execute('kubectl', ['create', '-f', '-'], JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));

export const get = async (...what) => JSON.parse(await kubectl('get', ...what, '-o', 'json'));

export const logs = (pod, ...options) => kubectl('logs', pod, ...options);

export const exec = (pod, ...command) => kubectl('exec', pod, '--', ...command);

export const runagain = (pod, ...args) => exec(pod, '/opt/runagain/runagain', ...args);

export const status = async (pod) => JSON.parse(await runagain(pod, 'status', '--json'));

/** Resolves to the first value of `look` that `isIt` accepts. Until then an error is only "not yet". */
export async function until(look, isIt) {
  let last;
  for (const deadline = Date.now() + 120_000; Date.now() < deadline; await sleep(500)) {
    try {
      last = await look();
      if (isIt(last)) return last;
    } catch (error) {
      last = error.stderr ?? last ?? error.message;
    }
  }
  throw new Error(`gave up waiting for ${String(isIt)}. Last seen: ${JSON.stringify(last?.status ?? last)}`);
}

export const untilPod = (name, isIt) => until(() => get('pod', name), isIt);

export const untilLogged = (pod, text) =>
  until(
    () => logs(pod),
    (log) => log.includes(text),
  );

export const untilStatus = (pod, isIt) => until(() => status(pod), isIt);

export const podsOf = async (selector) => (await get('pods', '--selector', selector)).items;

/** The status of the container called `main`, or of the only one. */
export const main = ({ status: { containerStatuses: all } }) => all.find(({ name }) => name === 'main') ?? all[0];

export const conditionOf = (object, type) =>
  object.status.conditions?.find((each) => each.type === type && each.status === 'True');

export const isReady = (pod) => conditionOf(pod, 'Ready') !== undefined;

export const hasEnded = (pod) => ['Succeeded', 'Failed'].includes(pod.status.phase);

/** Starts deleting a pod. A finalizer keeps its last status readable. */
export async function startDeleting(name) {
  await kubectl('patch', 'pod', name, '--patch', '{"metadata": {"finalizers": ["example.com/keep"]}}');
  await kubectl('delete', 'pod', name, '--wait=false');
}

export async function readyPodOf(selector) {
  const [{ metadata }] = await until(
    () => podsOf(selector),
    ([first]) => isReady(first),
  );
  return metadata.name;
}

/** Deletes Deployments and waits until their pods have gone, so that their ports are free again. */
export async function removeDeployments(...names) {
  await kubectl('delete', 'deployment', '--ignore-not-found', ...names);
  await kubectl('delete', 'pods', '--selector', `app in (${names.join(',')})`, '--grace-period=1');
}
