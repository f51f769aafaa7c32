import fc from 'fast-check';
import { expect, test } from 'vitest';
import { OPTIONS } from '../../../src/config/options/options.ts';
import type { WaitTarget } from '../../../src/config/values/wait-target.ts';
import { read, seeded } from '../../support/settings.ts';

const given = (text: string) => read({ variables: { RUNAGAIN_WAIT_FOR: text } });
function placeOf(target: WaitTarget): string {
  if ('anyOf' in target) return target.anyOf.map(placeOf).join(' or ');
  return 'path' in target ? target.path : Object.values(target.address).join(' ');
}
const placesOf = (text: string) => given(text).settings.waitFor.map(placeOf);

test.each<[string, string[]]>([
  ['db:5432', ['db 5432']],
  ['[::1]:80', ['::1 80']],
  ['/run/my app/ready', ['/run/my app/ready']],
  ['redis://cache', ['cache 6379']],
  ['REDISS://cache/0?timeout=1', ['cache 6379']],
  ['amqp://guest:guest@mq//', ['mq 5672']],
  ['amqps://mq/%2f', ['mq 5671']],
  ['postgresql+psycopg://u@[fd00::1]/db', ['fd00::1 5432']],
  ['jdbc:mysql://db/shop', ['db 3306']],
  ['http://web, https://web https://web:8443/up', ['web 80', 'web 443', 'web 8443']],
  ['nats://bus:4222', ['bus 4222']],
  ['unix:///run/redis.sock?db=1', ['/run/redis.sock']],
  ['redis://:a,b:1;c d@e@cache,db:5432,/tmp/x', ['cache 6379', 'db 5432', '/tmp/x']],
  ['a:1 b:2;c:3\nredis://d,', ['a 1', 'b 2', 'c 3', 'd 6379']],
  ['amqp://u:p@a//;amqp://u:p@b:5673//;pyamqp://c,db:1', ['a 5672 or b 5673 or c 5672', 'db 1']],
  ['redis://a/0; redis://b/0,redis://c', ['a 6379 or b 6379', 'c 6379']],
  ['redis://a,db:1;redis://b', ['a 6379', 'db 1', 'b 6379']],
  ['postgres://db;redis://cache;http://web', ['db 5432', 'cache 6379', 'web 80']],
  ['sentinel://:pw@a;sentinel://:pw@b:5000', ['a 26379 or b 5000']],
  ['redis+sentinel://a/mymaster', ['a 26379']],
])('--wait-for %j names %j', (text, places) => {
  expect(placesOf(text)).toEqual(places);
});

test.each<[string, RegExp]>([
  ['6379', /"6379" is not HOST:PORT/],
  ['run/ready', /is not HOST:PORT/],
  ['db:70000', /out of range/],
  ['nats://bus', /has no port.*nats:\/\/HOST:PORT/],
  ['redis://user:123/abc@cache', /Percent-encode its password/],
  ['mongodb://a:1,b:2/db', /a URL with one host/],
])('--wait-for %j is refused with %s', (text, problem) => {
  expect(given(text).problems).toEqual([expect.stringMatching(problem)]);
});

test('no part of a password is shown, whether or not the URL can be read', () => {
  const password = fc.array(fc.constantFrom('QQ', 'QQ', '1', ...',;:/?#@%[] "=&'.split('')), { maxLength: 8 });
  const form = fc.constantFrom('redis://:$@cache', 'amqp://u:$@mq:99999', 'x://QQ:$@h', 'u:$@db:1', 'redis:/:$@cache');
  fc.assert(
    fc.property(form, password, (url, parts) => {
      const { settings, problems } = given(url.replace('$', () => parts.join('')));
      expect(
        [OPTIONS.waitFor.type.print(settings.waitFor), settings.waitFor.map(placeOf), problems]
          .map((each) => JSON.stringify(each))
          .join(),
      ).not.toMatch(/QQ/i);
    }),
    seeded(5000),
  );
});
