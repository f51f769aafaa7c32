// Looks up --user in the image's own files. A standalone copy has no use of the image's libc, and so none of its NSS.
import { readFileSync } from 'node:fs';
import { conceal } from '../../config/plan/instance-command.ts';
import type { Program } from '../../config/plan/plan.ts';
import { quote } from '../../config/values/raw-setting.ts';
import type { Addon } from '../../system/addon.ts';
import { attempt, causeOf, Refusal, systemError } from '../../system/errors.ts';
import type { User } from './command.ts';
import { failureOf, SpawnRequest } from './spawn-request.ts';

const LARGEST_ID = 2 ** 32 - 2;

function entriesOf(path: string): readonly (readonly string[])[] {
  const lines = (attempt(() => readFileSync(path, 'utf8')) ?? '').split('\n');
  return lines
    .map((line) => line.trim().split(':'))
    .filter(([name = '', , id]) => !name.startsWith('#') && idOf(id) !== undefined);
}

function idOf(text: string | undefined): number | undefined {
  return text !== undefined && /^\d+$/.test(text) && Number(text) <= LARGEST_ID ? Number(text) : undefined;
}

function refuseUser(program: Program, why: string): Refusal {
  return new Refusal(conceal(program, `${program.origins.user ?? '--user'}: ${why}`));
}

/** The user that `USER` or `USER:GROUP` names, or why there is none. */
export function lookUpUser(text: string): Omit<User, 'isOurOwn'> | string {
  const [user = '', group] = text.split(':');
  const users = entriesOf('/etc/passwd');
  const entry = users.find(([name]) => name === user) ?? users.find(([, , id]) => idOf(id) === idOf(user));
  const uid = idOf(entry?.[2] ?? user);
  if (uid === undefined) return `there is no user ${quote(user)} in /etc/passwd. Add it to the image, or give a number`;
  const [name = user, , , ownGroup, , home] = entry ?? [];
  const groups = entriesOf('/etc/group');
  // A number that the image does not know gets the group of that number. Docker would leave it in root's.
  const gid = group ? idOf(groups.find(([each]) => each === group)?.[2] ?? group) : (idOf(ownGroup) ?? uid);
  if (gid === undefined)
    return `there is no group ${quote(group ?? '')} in /etc/group. Add it to the image, or give a number`;
  // As in Docker, a group that is given takes the place of all the user's own.
  const memberships = groups
    .filter(([, , , members]) => !group && members?.split(',').includes(name))
    .map(([, , id]) => Number(id));
  return { name, uid, gid, groups: [...new Set([gid, ...memberships])], home: home || '/' };
}

function userOf(program: Program): User | null {
  const { user, userLogsIn } = program.settings;
  if (user === null) return null;
  const found = lookUpUser(user);
  if (typeof found === 'string') throw refuseUser(program, found);
  // supervisord changes nothing for the user that it runs as.
  const isSameUser = found.uid === process.getuid?.() && (found.uid !== 0 || !userLogsIn);
  return { ...found, isOurOwn: isSameUser && (!user.split(':')[1] || found.gid === process.getgid?.()) };
}

/** Only trying tells: it takes capabilities, a user namespace that maps the ids, and a seccomp profile that agrees. */
export function usableUser(addon: Addon, program: Program): User | null {
  const user = userOf(program);
  if (!user || user.isOurOwn) return user;
  const { step, errno } = failureOf(
    addon.spawn(new SpawnRequest({ arguments: [''], environment: [], user }, {}).with({})),
  );
  if (step !== 'user') return user;
  const fix = 'Start the container as root, with CAP_SETUID and CAP_SETGID, or drop the setting';
  throw refuseUser(program, `cannot become ${program.settings.user}: ${causeOf(systemError(errno))}. ${fix}`);
}
