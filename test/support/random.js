/** Numbers from 0 up to 1, the same for the same seed. A Lehmer generator is plenty for choosing test cases. */
export function seededRandom(seed) {
  const MODULUS = 2 ** 31 - 1;
  let state = (Math.abs(seed) % (MODULUS - 1)) + 1;
  const next = () => {
    state = (state * 48_271) % MODULUS;
    return (state - 1) / (MODULUS - 1);
  };
  // Small seeds begin with small numbers.
  for (let skipped = 0; skipped < 5; skipped++) next();
  return next;
}
