// How --log-max-size is shared out. The runs in progress may fill half of it, and ended runs share the rest.

/** In a pool, a size so small that a run could not keep its last lines is raised to this much for each. */
const LEAST_FOR_A_RUN = 4096;
const SMALLEST_LOG = 256;
const SHARE_OF_MEMORY = 1 / 32;

/** `slots` is how many runs can be going at once. */
export function totalSize(logMaxSize: number, slots: number): number {
  return slots > 1 ? Math.max(logMaxSize, slots * LEAST_FOR_A_RUN) : logMaxSize;
}

/** `reserved` is what the `open` logs of other runs may grow to. */
export function sizeOfNewLog(total: number, slots: number, open: number, reserved: number): number {
  const share = Math.floor(total / 2 / slots);
  if (reserved + share <= total / 2) return share;
  // Runs from before a `scale` still have their larger shares, and a ring cannot shrink. Until they end, newcomers
  // borrow from the ended runs, each a part of what is left, so that there is some for however many follow.
  const borrowed = Math.floor((total * 0.75 - reserved) / (open + 16));
  return Math.max(SMALLEST_LOG, Math.min(share, borrowed));
}

/** Files on tmpfs count against the container's memory limit. */
export function defaultSizeOnTmpfs(usual: number, memoryLimit: number | undefined): number {
  return Math.min(usual, Math.floor((memoryLimit ?? Infinity) * SHARE_OF_MEMORY));
}
