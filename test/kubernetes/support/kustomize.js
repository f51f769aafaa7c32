import { cpSync, mkdtempSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import { ROOT } from '../../../scripts/root.js';
import { kubectl } from './kubectl.js';
import { objectsOf } from './manifests.js';

const EXAMPLES = join(ROOT, 'examples/kustomize');

export const EXAMPLE = parse(readFileSync(join(EXAMPLES, 'example/kustomization.yaml'), 'utf8'));

/** Builds a copy of examples/kustomize/example with another kustomization. Resolves to the objects, by name. */
export async function kustomize(kustomization, deployments) {
  const copy = mkdtempSync(join(tmpdir(), 'kustomize'));
  cpSync(EXAMPLES, copy, { recursive: true });
  writeFileSync(join(copy, 'example/kustomization.yaml'), JSON.stringify(kustomization));
  if (deployments)
    writeFileSync(
      join(copy, 'example/deployments.yaml'),
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: deployments }),
    );
  const objects = objectsOf(await kubectl('kustomize', join(copy, 'example')));
  return Object.fromEntries(objects.map((object) => [object.metadata.name, object]));
}
