// Starts, stops and signals processes. Many at once are one command to the core, and each gets its own answer.
import { signalNumber } from '../../config/values/signals.ts';
import { FAULT_CODES, type Fault, fault, type Value } from '../faults.ts';
import { fullName, parseName } from '../names.ts';
import { type StandIn, targetsOf } from '../stand-in.ts';
import { isAtRest, type TrackedProcess } from '../tracked-process.ts';
import { processesIn, processNamed } from './lookup.ts';
import { describeLack } from './process-info.ts';

/** Null for success. */
type Answer = Fault | null;

export interface Operation {
  /** A group's other processes are passed over in silence. */
  readonly appliesTo: (process: TrackedProcess) => boolean;
  /** Why it does not apply to a process that was named by itself. */
  readonly objection: (process: TrackedProcess, name: string) => Fault;
  /** Answers in the order of the processes, of which there is at least one. */
  readonly run: (processes: readonly TrackedProcess[]) => Promise<readonly Answer[]>;
}

const isActive = ({ shownState }: TrackedProcess): boolean => !isAtRest(shownState) && shownState !== 'STOPPING';
const failure = (why: string | null): Answer => (why === null ? null : fault('FAILED', why));

/** A start can wait for ever, as for a `wait_for` target. Repeats must not pile up until the core refuses a stop. */
const beingStarted = new WeakSet<TrackedProcess>();

/** Ask before the command is given, so that no change is missed. `refusal` gives undefined until the core has replied. */
function outcomeOfStart(process: TrackedProcess, refusal: () => string | null | undefined): Promise<Answer> {
  const name = fullName(process.id);
  const judge = (): Answer | undefined => {
    const [{ state }, why] = [process, refusal()];
    if (typeof why === 'string') return failure(why);
    if (state === 'RUNNING') return null;
    if (state === 'BACKOFF') return fault('SPAWN_ERROR', name);
    const isGivenUp = state === 'STOPPING' || (isAtRest(state) && process.isIdle && why === null);
    return isGivenUp ? fault('ABNORMAL_TERMINATION', name) : undefined;
  };
  beingStarted.add(process);
  return process.when(() => {
    const answer = judge();
    if (answer !== undefined) beingStarted.delete(process);
    return answer;
  });
}

/** Why a start is not even tried. */
function obstacleTo(standIn: StandIn, process: TrackedProcess): Fault | undefined {
  const unusable = standIn.unusableCommandOf(process);
  if (unusable) return fault(unusable.fault, unusable.text);
  return process.lacks === undefined ? undefined : fault('FAILED', describeLack(process.lacks));
}

async function start(
  standIn: StandIn,
  processes: readonly TrackedProcess[],
  waits: boolean,
): Promise<readonly Answer[]> {
  const obstacles = processes.map((process) => obstacleTo(standIn, process));
  const chosen = processes.filter(({ state }, index) => state !== 'STOPPING' && !obstacles[index]);
  let refusal: string | null | undefined = undefined;
  const outcomes = processes.map((process, index) => {
    const obstacle = obstacles[index];
    if (obstacle) return Promise.resolve(obstacle);
    const outcome = outcomeOfStart(process, () => refusal);
    return waits ? outcome : Promise.resolve(null);
  });
  refusal =
    chosen.length > 0
      ? await standIn.order({ name: 'resume', targets: targetsOf(chosen), runsNow: true }, 'accepted')
      : null;
  standIn.processes.refresh();
  for (const process of processes) process.lookAgain();
  return refusal === null ? Promise.all(outcomes) : processes.map(() => failure(refusal));
}

export function starting(standIn: StandIn, waits: boolean): Operation {
  return {
    appliesTo: (process) => !isActive(process) && !beingStarted.has(process),
    objection: (process, name) => obstacleTo(standIn, process) ?? fault('ALREADY_STARTED', name),
    run: (processes) => start(standIn, processes, waits),
  };
}

export function stopping(standIn: StandIn, waits: boolean): Operation {
  return {
    // One that only waits for its next run must be stopped too, or it would come back after "not running".
    appliesTo: (process) => isActive(process) || (isAtRest(process.state) && !process.isIdle),
    objection: (_process, name) => fault('NOT_RUNNING', name),
    async run(processes): Promise<readonly Answer[]> {
      const why = await standIn.order({ name: 'pause', targets: targetsOf(processes) }, waits ? 'done' : 'accepted');
      standIn.processes.refresh();
      if (why === null || standIn.isRunning) return processes.map(() => failure(why));
      // A shutdown has overtaken the command, and stops them all the same.
      return Promise.all(processes.map((process) => process.when(() => (isAtRest(process.state) ? null : undefined))));
    },
  };
}

export function signalling(standIn: StandIn, text: string): Operation {
  // 0 only asks whether there is a process.
  const signal = text.trim() === '0' ? 0 : signalNumber(text.trim());
  return {
    appliesTo: ({ pid }) => pid !== 0,
    objection: (_process, name) => (signal === undefined ? fault('BAD_SIGNAL', text) : fault('NOT_RUNNING', name)),
    async run(processes): Promise<readonly Answer[]> {
      if (signal === undefined) return processes.map(() => fault('BAD_SIGNAL', text));
      if (signal === 0) return processes.map(() => null);
      const why = await standIn.order({ name: 'signal', signal, targets: targetsOf(processes) }, 'done');
      return processes.map(() => failure(why));
    },
  };
}

export function outcomeOf({ id: { name, group } }: TrackedProcess, answer: Answer | undefined): Value {
  return { name, group, status: answer?.faultCode ?? FAULT_CODES.SUCCESS, description: answer?.message ?? 'OK' };
}

export async function forMany(processes: readonly TrackedProcess[], { appliesTo, run }: Operation): Promise<Value> {
  const chosen = processes.filter(appliesTo);
  const answers = chosen.length > 0 ? await run(chosen) : [];
  return chosen.map((process, index) => outcomeOf(process, answers[index]));
}

/** The name may also be `GROUP:*`. */
export async function forOne(standIn: StandIn, text: string, operation: Operation): Promise<Value> {
  const { group, name } = parseName(text);
  if (name === null) return forMany(processesIn(standIn, group), operation);
  const process = processNamed(standIn, text);
  if (!operation.appliesTo(process)) throw operation.objection(process, text);
  const [answer] = await operation.run([process]);
  if (answer) throw answer;
  return true;
}
