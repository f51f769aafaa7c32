// Scripts that stand in for users' workers.
import { awaitFile, scratch } from './product.js';

const SCRIPTS = {
  // Handles only SIGTERM. It then finishes its job, which lasts until the file `finish` exists.
  worker: `#!/bin/sh
trap 'echo draining; ${awaitFile('finish')}; echo done; exit 0' TERM
echo ready
while :; do sleep 1000 & wait $!; done`,
  // Says when it is signalled, and goes once it has been.
  daemon: `#!/bin/sh
trap 'echo "$1 got TERM"; exit' TERM; : >"$1.up"; while :; do sleep 0.05; done`,
};

/** Options for `start`: a directory with the scripts above, and these files. */
export const withWorkers = (files = {}) => ({ dir: scratch({ ...SCRIPTS, ...files }) });

export const countOf = (text, piece) => text.split(piece).length - 1;
