/** Of all programs together. */
export const MOST_INSTANCES = 256;
export const LARGEST_FILE = 1024 * 1024;
export const LONGEST_LIST = 10_000;
