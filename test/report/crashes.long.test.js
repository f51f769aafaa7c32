// Real crashes in each language: the error line is found, and the termination message keeps it however long the trace.
import { expect } from 'vitest';
import { errorLineOf } from '../../src/report/excerpt.ts';
import { needs } from '../support/needs.js';
import { run, scratch, test } from '../support/product.js';

const file = `${'deep-'.repeat(8)}crash`;
const CRASHES = {
  php: [
    '<?php function f($n) { $n ? f($n - 1) : throw new RuntimeException("no db"); } f(35);',
    /^(PHP )?Fatal error: +Uncaught RuntimeException: no db in /,
  ],
  python3: [
    'def f(n):\n  if n: g(n - 1)\n  try: {}["a"]\n  except KeyError: raise OSError("no db")\ndef g(n): f(n)\nf(20)',
    /^OSError: no db$/,
  ],
  node: [
    'Error.stackTraceLimit = 45; const f = (n) => { if (n) f(n - 1); throw new TypeError("no db"); }; f(50);',
    /^TypeError: no db$/,
  ],
  ruby: ['def f(n) = n > 0 ? f(n - 1) : raise(IOError, "no db")\nf(60)', /:1:in .*: no db \(IOError\)$/],
};

for (const [language, [source, errorLine]] of Object.entries(CRASHES)) {
  test(`a crash in ${language}`, async (context) => {
    needs(context, language);
    const { stdout, stderr, message } = await run('--restart never --log-level silent', [language, file], {
      dir: scratch({ [file]: source }),
    });
    expect(stderr.length).toBeGreaterThan(3072);
    expect(errorLineOf(stdout + stderr)).toMatch(errorLine);
    expect(message.split('\n')).toContainEqual(expect.stringMatching(errorLine));
    expect(message).toContain(stderr.trimEnd().split('\n').at(-1));
  });
}
