import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hideSecrets, secretsIn } from '../../src/report/secrets.ts';
import { seeded } from '../support/settings.ts';

const hidden = (text: string, ...entries: string[]) => hideSecrets(text, secretsIn(entries));

test.each([
  ['no postgres://app:pw@db:5432/x here', 'no postgres://app:***@db:5432/x here'],
  ['redis://:p@s/s@cache, amqp://a:one@h1,amqp://b:two@h2', 'redis://:***@cache, amqp://a:***@h1,amqp://b:***@h2'],
  ['{"url":"mysql:\\/\\/me@corp:pw@db","to":"a@b"}', '{"url":"mysql:\\/\\/me@corp:***@db","to":"a@b"}'],
  ['jdbc:postgresql://db/x?user=a&password=pw&ssl=1', 'jdbc:postgresql://db/x?user=a&password=***&ssl=1'],
  [`https://${'t'.repeat(32)}@git.example/a`, 'https://***@git.example/a'],
])('%s is shown as %s', (text, shown) => {
  expect(hidden(text)).toBe(shown);
});

test('what is no secret stays', () => {
  const text = 'me@host: null at /run/secrets/db in /srv/app, http://npm:4873/@a/b ssh://git@host:22 bypass-all';
  const entries = ['REDIS_PASSWORD=null', 'DB_PASSWORD_FILE=/run/secrets/db', 'PWD=/srv/app', 'BYPASS=bypass-all'];
  expect(hidden(text, ...entries, 'KEYCLOAK_URL=http://npm:4873')).toBe(text);
});

test.each([
  'DB_PASSWORD',
  'PGPASSWORD',
  'MYSQL_PWD',
  'SMTP_PASS',
  'api_token',
  'APP_KEY',
  'SECRET_KEY_BASE',
  'REDISCLI_AUTH',
])('the value of %s is hidden', (name) => {
  expect(hidden('denied: hunter22!', `${name}=hunter22`)).toBe('denied: ***!');
});

test('a secret is hidden as programs print it', () => {
  const entries = [
    'DATABASE_URL=mysql://app:p%40ss%2Fword@db',
    'A_KEY=first line\nsecond "line"',
    'TOKEN=0123456789abcdefghij',
  ];
  const text = `a p@ss/word p@ss\\/word p%40ss%2Fword ${JSON.stringify('first line\nsecond "line"')} f('0123456789abcde...') 01234\u001b[1m56789abcdefghij.`;
  expect(hidden(text, ...entries)).toBe(`a *** *** *** "***\\n***" f('***') ***.`);
});

test('a URL that the cut went through loses its password', () => {
  expect(hidden(`ssword@db failed\n${'x\n'.repeat(4090)}`)).toMatch(/^\*\*\*@db failed\n/);
});

test('wherever secrets stand and the output is cut, no three characters of one are left, and all else is', () => {
  // Few letters make secrets overlap themselves and each other.
  const secret = fc.string({ unit: fc.constantFrom('a', 'b', 'é', '😀'), minLength: 6, maxLength: 30 });
  const filler = fc.string({ unit: fc.constantFrom('X', ' ', '\n', ':'), maxLength: 5 });
  const pieces = fc.array(fc.tuple(fc.nat(), filler), { minLength: 2, maxLength: 8 });
  const cut = fc.nat(40);
  fc.assert(
    fc.property(
      fc.array(secret, { minLength: 1, maxLength: 4 }),
      pieces,
      cut,
      cut,
      fc.boolean(),
      (secrets, parts, from, to, inUrl) => {
        const texts = parts.map(([pick, gap]) => [gap, secrets[pick % secrets.length] ?? '']).flat();
        const bytes = Buffer.from([texts[1], ' '.repeat(8192), ...texts.slice(2)].join(''));
        // Each cut goes through the first or the last secret, as a buffer of bytes cuts it.
        const [first, last] = [Buffer.byteLength(texts[1] ?? ''), Buffer.byteLength(texts.at(-1) ?? '')];
        const output = bytes.subarray(from % first, bytes.length - (to % last)).toString();
        const entries = secrets.map((each, at) => (inUrl ? `U${at}=redis://u:${each}@h` : `S${at}_TOKEN=${each}`));
        const shown = hidden(output, ...entries);
        expect(shown).not.toMatch(/[abé\ud800-\udfff]{3}/);
        expect(shown.replace(/[^X:]/g, '')).toBe(output.replace(/[^X:]/g, ''));
      },
    ),
    seeded(2000),
  );
});

test('an environment of 2 MB, of many variables or of awkward ones, is dealt with', () => {
  const many = Array.from({ length: 40_000 }, (_each, at) => `S${at}_TOKEN=secret-${at}-value`);
  const awkward = ['a', '://a:', '?password=', '@'].map(
    (piece, at) => `K${at}_KEY=${piece.repeat(130_000 / piece.length)}`,
  );
  expect(hidden(`${'no '.repeat(2700)}secret-39999-value.`, ...many, ...awkward)).toMatch(/^(no )+\*\*\*\.$/);
});
