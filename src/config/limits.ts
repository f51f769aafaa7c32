/** Of all programs together. */
export const MOST_INSTANCES = 256;
