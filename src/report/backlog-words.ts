// Why a program that follows a backlog has its size, for status and the log.
import type { Why } from '../core/backlog/demand.ts';

export const WHY_THIS_SIZE: Readonly<Record<Why, string>> = {
  backlog: 'as many as the backlog needs',
  min: 'the least that --instances allows',
  max: 'the most that --instances allows',
  recent: 'the most that was wanted within --scale-down-after',
  unreadable: 'the backlog cannot be read, so the size holds',
  unproven: 'one stays until the backlog has been seen to hold a job',
  starting: 'one stays until a run has worked',
  paused: 'the program is paused',
  failing: 'the program neither grows nor goes to 0 while it is failing',
  waiting: 'the program does not grow while it is waiting',
  memory: '--max-memory has no room for more',
  draining: 'instances that are draining count toward the most that --instances allows',
  shared: 'its share of --max-instances',
};

/** Why a range has more instances than it wants. */
export function whySurplus(surplus: number, isActivityKnown: boolean): string {
  const more = surplus === 1 ? '1 more stays' : `${surplus} more stay`;
  return isActivityKnown
    ? `${more} while there is work in hand`
    : `${more}, since runagain cannot tell which runs are idle. With --busy-file it can`;
}
