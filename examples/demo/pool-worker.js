// Plays one of several queue consumers. It finishes the job in hand when it is asked to stop.
import { setTimeout as sleep } from 'node:timers/promises';

let stopping = false;
process.on('SIGTERM', () => (stopping = true));
for (let job = 1; !stopping; job++) {
  await sleep(700);
  console.log(`run ${process.env.RUNAGAIN_RUN} finished its job ${job}`);
}
