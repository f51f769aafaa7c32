// Runs the same files under the real supervisord and under runagain, and compares what each process saw.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { needs, needsRoot } from '../support/needs.js';
import { Container, PATH, RUNAGAIN, scratch, test } from '../support/product.js';

const FIXTURES = join(import.meta.dirname, '../fixtures/supervisord');

// Stands in for every program. It writes down what it was started with, and then the signal that ended it.
const PROBE = String.raw`#!/usr/bin/perl
use Cwd;
$| = 1;
my $file = "$ENV{SEEN}/$ENV{SUPERVISOR_PROCESS_NAME}";
$SIG{$_} = sub { open my $out, '>>', $file; print $out "signal $_[0]\n"; exit 0 } for qw(TERM QUIT INT HUP USR1 USR2);
open my $out, '>', "$file.part" or die;
print $out "argument $_\n" for $0, @ARGV;
print $out "variable $_=$ENV{$_}\n" for grep { !/^(RUNAGAIN_|SUPERVISOR_SERVER_URL)/ } sort keys %ENV;
my %groups = map { $_ => 1 } split ' ', $);
print $out "directory ", getcwd(), "\nuser $< $>\ngroup ", $) + 0, "\ngroups @{[sort keys %groups]}\numask ", umask, "\n";
print $out "merged ", (stat STDOUT)[1] == (stat STDERR)[1] ? 'yes' : 'no', "\n";
close $out;
rename "$file.part", $file;
sleep 1 while 1;
`;

function prepare(main) {
  const dir = scratch({ php: PROBE, celery: PROBE, nginx: PROBE, 'php-fpm': PROBE });
  cpSync(FIXTURES, dir, { recursive: true });
  const text = readFileSync(join(dir, main), 'utf8').replace(/(?<==|\/\/)\/tmp\//g, `${dir}/`);
  writeFileSync(join(dir, main), `${text}\n[supervisord]\nchildlogdir=${dir}\n`);
  return dir;
}

async function seenUnder(command, dir, count) {
  const seen = join(dir, 'seen');
  rmSync(seen, { recursive: true, force: true });
  const env = { PATH: `${dir}:${PATH}`, SEEN: seen, HOME: '/root', LC_ALL: 'C.UTF-8' };
  // supervisord opens /dev/stdout, which it cannot do if that is a socket.
  const script = `mkdir -m 777 seen; exec ${command} >out 2>err`;
  const container = new Container(['sh', '-c', script], {
    dir,
    env: { ...env, APP_DIR: '/usr', WORKERS: '3', PASSWORD: 'a,b' },
  });
  await container.until(
    () => container.has('seen') && readdirSync(seen).filter((name) => !name.endsWith('.part')).length >= count,
  );
  expect((await container.stop()).code, container.read('err')).toBe(0);
  return Object.fromEntries(readdirSync(seen).map((name) => [name, container.read(`seen/${name}`).split('\n')]));
}

for (const [main, count] of [
  ['laravel.conf', 9],
  ['symfony.conf', 3],
  ['celery.conf', 2],
  ['debian/supervisord.conf', 2],
]) {
  test(`${main} gives each process the same arguments, variables, directory, user and stop signal`, async (context) => {
    needsRoot(context);
    needs(context, 'supervisord');
    const dir = prepare(main);
    const theirs = await seenUnder(`supervisord -n -c ${main}`, dir, count);
    expect(Object.values(theirs).map((lines) => lines.at(-2))).toEqual(
      Array(count).fill(expect.stringMatching(/^signal/)),
    );
    expect(await seenUnder(`${RUNAGAIN} --config ${main}`, dir, count)).toEqual(theirs);
  });
}
