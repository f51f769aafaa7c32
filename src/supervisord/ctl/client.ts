// Calls a method of supervisord's API.
import { Fault, type Value } from '../faults.ts';
import { readResponse } from '../xml-rpc/read-response.ts';
import { writeCall } from '../xml-rpc/write.ts';
import { exchange, type Server } from './http.ts';

const LARGEST_RESPONSE = 256 * 1024 * 1024;

/** Gives a fault as a result, because most are expected answers. `T` is what the API promises for the method. */
export async function ask<T>(server: Server, method: string, ...values: readonly Value[]): Promise<T | Fault> {
  const pieces: Buffer[] = [];
  let size = 0;
  const collect = (piece: Buffer): boolean => pieces.push(piece) > 0 && (size += piece.length) <= LARGEST_RESPONSE;
  await exchange(server, '/RPC2', writeCall(`supervisor.${method}`, values), collect).finally(() => {
    if (size > LARGEST_RESPONSE) throw new Error('the answer is larger than 256 MiB. Ask for less');
  });
  return readResponse(Buffer.concat(pieces).toString()) as T | Fault;
}

/** Throws any fault. */
export async function call<T>(server: Server, method: string, ...values: readonly Value[]): Promise<T> {
  const answer = await ask<T>(server, method, ...values);
  if (answer instanceof Fault) throw answer;
  return answer;
}
