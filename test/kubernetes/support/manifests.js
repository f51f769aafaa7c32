import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseAllDocuments } from 'yaml';
import { ROOT } from '../../../scripts/root.js';
import { CONSUMER } from './images.js';

/** A container of the consumer image, within the restricted standard. `settings` are RUNAGAIN_ variables. */
export function container(script, settings = {}, more = {}) {
  return {
    name: 'main',
    image: CONSUMER,
    args: ['bash', '-c', script],
    env: Object.entries(settings).map(([name, value]) => ({ name: `RUNAGAIN_${name}`, value: String(value) })),
    securityContext: {
      allowPrivilegeEscalation: false,
      readOnlyRootFilesystem: true,
      capabilities: { drop: ['ALL'] },
    },
    volumeMounts: [{ name: 'data', mountPath: '/data' }],
    ...more,
  };
}

/** The same without runagain. */
export const bare = (name, script) => container('', {}, { name, command: ['bash', '-c', script], args: [] });

export function pod(name, containers, spec = {}) {
  const securityContext = { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } };
  const volumes = [{ name: 'data', emptyDir: {} }];
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { name },
    spec: { securityContext, volumes, containers, ...spec },
  };
}

/** Shell: waits until the test makes this file in /data. */
export const awaitFile = (name) => `until [ -e /data/${name} ]; do sleep 0.1; done`;

/** The objects of a YAML text. The lab has no DNS, so its pods are told where `redis` is. */
export function objectsOf(text) {
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  for (const { spec } of objects)
    if (spec?.template) spec.template.spec.hostAliases = [{ ip: '127.0.0.1', hostnames: ['redis'] }];
  return objects;
}

export const example = (name) => objectsOf(readFileSync(join(ROOT, 'examples/kubernetes', `${name}.yaml`), 'utf8'));

export const podSpecOf = (workload) => workload.spec.template.spec;

/** Sets variables in a workload's first container. */
export function withVariables(workload, variables) {
  const [first] = podSpecOf(workload).containers;
  const others = first.env.filter(({ name }) => !(name in variables));
  first.env = [...others, ...Object.entries(variables).map(([name, value]) => ({ name, value }))];
  return workload;
}

/** The lab's pods share one network, so several can use a port only if each listens on its own address alone. */
export function onOwnAddress(workload) {
  const { env } = podSpecOf(workload).containers[0];
  const port = env.find(({ name }) => name === 'RUNAGAIN_LISTEN').value;
  env.unshift({ name: 'POD_IP', valueFrom: { fieldRef: { fieldPath: 'status.podIP' } } });
  return withVariables(workload, { RUNAGAIN_LISTEN: `$(POD_IP):${port}` });
}

/** Gives a Deployment another name, and its pods the label `app` with that name. */
export function renamed(name, deployment) {
  deployment.metadata.name = name;
  deployment.spec.selector.matchLabels.app = name;
  deployment.spec.template.metadata.labels.app = name;
  return deployment;
}
