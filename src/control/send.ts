// Sends a command to a supervisor, and gives its replies.
import type { Reply } from '../core/control.ts';
import { Refusal } from '../system/errors.ts';
import { type Found, reopen } from './ask.ts';
import { LONGEST_REQUEST } from './connection.ts';
import type { ClientCommand } from './request.ts';

// It saves its state before it accepts, and a disk may be slow.
const ACCEPTED_WITHIN_MS = 15_000;
const NOT_ANSWERING = 'the supervisor in this container is not answering';

function whyUnreachable({ status, source }: Found): string {
  if (status.state === 'finished') return 'no supervisor runs in this container: the last one has finished';
  if (!status.live) return NOT_ANSWERING;
  if (!source) return 'the supervisor cannot be reached from here. Commands need its native addon, and its container';
  return 'the supervisor has just ended';
}

/** Goes on until the caller has had enough. */
export async function* send(found: Found, command: ClientCommand): AsyncGenerator<Reply, never> {
  const request = JSON.stringify(command);
  if (Buffer.byteLength(request) >= LONGEST_REQUEST)
    throw new Refusal(`the command is longer than ${LONGEST_REQUEST} bytes. Name programs, or fewer instances`);
  const link = await reopen(found, 'control');
  if (typeof link === 'string') throw new Refusal(link === 'silent' ? NOT_ANSWERING : whyUnreachable(found));
  link.send(request);
  for (let within: number | null = ACCEPTED_WITHIN_MS; ; within = null) {
    const reply = await link.receive(within);
    if (reply === 'silent') throw new Refusal(`${NOT_ANSWERING}. It may still carry the command out`);
    if (reply === 'unreachable')
      throw new Refusal('the supervisor hung up before the command was done. See runagain status');
    yield reply as Reply;
  }
}
