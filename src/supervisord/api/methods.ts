// supervisord's API: the one table of its methods, answered from our status and commands.
import { SIGTERM } from '../../config/values/signals.ts';
import type { Stream } from '../../config/plan/supervisord/plan.ts';
import { Fault, fault, isList, isStruct, type Struct, type Value } from '../faults.ts';
import type { StandIn } from '../stand-in.ts';
import { SUPERVISORD_VERSION } from '../version.ts';
import { allConfigInfo } from './config-info.ts';
import { forMany, forOne, outcomeOf, signalling, starting, stopping } from './control.ts';
import { addGroup, reloadConfig, removeGroup } from './groups.ts';
import { clearLogs, clearOwnLog, logsOf, ownLog, readLog, tailLog } from './logs.ts';
import { processesIn, processNamed } from './lookup.ts';
import { multicall } from './multicall.ts';
import { allProcessInfo, processInfo } from './process-info.ts';

const API_VERSION = '3.0';
const NOT_KEPT: readonly string[] = ['supervisor.sendProcessStdin', 'system.methodHelp', 'system.methodSignature'];

type Answer = Value | Promise<Value>;
type Method = (standIn: StandIn, values: readonly Value[]) => Answer;
/** Gives a parameter its type, or undefined if it has another. */
type Parameter<T> = (value: Value | undefined) => T | undefined;

const text: Parameter<string> = (value) =>
  typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
const integer: Parameter<number> = (value) => (/^-?\d{1,15}$/.test(text(value) ?? '') ? Number(value) : undefined);
const wait: Parameter<boolean> = (value) => Boolean(value ?? true);
const list: Parameter<readonly Value[]> = (value) => (isList(value) ? value : undefined);

function method<const Values extends readonly unknown[]>(
  parameters: { readonly [Index in keyof Values]: Parameter<Values[Index]> },
  answer: (standIn: StandIn, ...values: Values) => Answer,
): Method {
  return (standIn, given) => {
    const values = parameters.map((parameter, index) => parameter(given[index]));
    if (given.length > values.length || values.includes(undefined)) throw fault('INCORRECT_PARAMETERS');
    return answer(standIn, ...(values as unknown as Values));
  };
}

function shutdown({ supervisor, daemon }: StandIn): true {
  const { stopOn } = supervisor.plan().settings;
  const signal = stopOn.includes(SIGTERM) ? SIGTERM : stopOn[0];
  if (signal === undefined) throw fault('FAILED', '--stop-on is empty, so nothing stops the supervisor');
  // With nothing to wait for, the supervisor would be gone before it had answered.
  setImmediate(() => daemon.onSignal(signal) || supervisor.signal(signal));
  return true;
}

function restart(standIn: StandIn): true {
  const problems = standIn.restart();
  if (problems !== null) throw fault('CANT_REREAD', problems);
  return true;
}

const apiVersion = method([], () => API_VERSION);
const readOwnLog = method([integer, integer], (standIn, offset, length) =>
  readLog(standIn, ownLog(standIn), offset, length),
);
const clearProcessLogs = method([text], (standIn, name) => clearLogs(standIn, [processNamed(standIn, name)]));

const reading = (stream: Stream, read: typeof tailLog | typeof readLog): Method =>
  method([text, integer, integer], (standIn, name, offset, length) =>
    read(standIn, logsOf(processNamed(standIn, name))[stream], offset, length),
  );

const SUPERVISOR: Readonly<Record<string, Method>> = {
  getAPIVersion: apiVersion,
  getVersion: apiVersion,
  getSupervisorVersion: method([], () => SUPERVISORD_VERSION),
  getIdentification: method([], ({ supervisor }) => supervisor.plan().supervisord?.identifier ?? ''),
  getState: method([], () => ({ statecode: 1, statename: 'RUNNING' })),
  getPID: method([], () => process.pid),
  shutdown: method([], shutdown),
  restart: method([], restart),

  getProcessInfo: method([text], (standIn, name) => processInfo(processNamed(standIn, name))),
  getAllProcessInfo: method([], allProcessInfo),
  getAllConfigInfo: method([], allConfigInfo),
  reloadConfig: method([], reloadConfig),
  addProcessGroup: method([text], addGroup),
  removeProcessGroup: method([text], removeGroup),

  startProcess: method([text, wait], (standIn, name, waits) => forOne(standIn, name, starting(standIn, waits))),
  startProcessGroup: method([text, wait], (standIn, name, waits) =>
    forMany(processesIn(standIn, name), starting(standIn, waits)),
  ),
  startAllProcesses: method([wait], (standIn, waits) => forMany(standIn.processes.all, starting(standIn, waits))),
  stopProcess: method([text, wait], (standIn, name, waits) => forOne(standIn, name, stopping(standIn, waits))),
  stopProcessGroup: method([text, wait], (standIn, name, waits) =>
    forMany(processesIn(standIn, name), stopping(standIn, waits)),
  ),
  stopAllProcesses: method([wait], (standIn, waits) => forMany(standIn.processes.all, stopping(standIn, waits))),
  signalProcess: method([text, text], (standIn, name, signal) => forOne(standIn, name, signalling(standIn, signal))),
  signalProcessGroup: method([text, text], (standIn, name, signal) =>
    forMany(processesIn(standIn, name), signalling(standIn, signal)),
  ),
  signalAllProcesses: method([text], (standIn, signal) => forMany(standIn.processes.all, signalling(standIn, signal))),

  readLog: readOwnLog,
  readMainLog: readOwnLog,
  clearLog: method([], clearOwnLog),
  readProcessLog: reading('stdout', readLog),
  readProcessStdoutLog: reading('stdout', readLog),
  readProcessStderrLog: reading('stderr', readLog),
  tailProcessLog: reading('stdout', tailLog),
  tailProcessStdoutLog: reading('stdout', tailLog),
  tailProcessStderrLog: reading('stderr', tailLog),
  clearProcessLog: clearProcessLogs,
  clearProcessLogs,
  clearAllProcessLogs: method([], async (standIn) => {
    const { all } = standIn.processes;
    await clearLogs(standIn, all);
    return all.map((each) => outcomeOf(each, null));
  }),

  sendRemoteCommEvent: method([text, text], (standIn, type, data) => {
    standIn.publish({ kind: 'remote', type, data });
    return true;
  }),
};

function whileRunning(answer: Method): Method {
  return (standIn, values) => {
    if (!standIn.isRunning) throw fault('SHUTDOWN_STATE');
    standIn.processes.refresh();
    return answer(standIn, values);
  };
}

function callWithin(standIn: StandIn, call: Value): Promise<Value | Fault> | Fault {
  const { methodName, params = [] }: Struct = isStruct(call) ? call : {};
  if (typeof methodName !== 'string') return fault('INCORRECT_PARAMETERS', 'No methodName');
  if (methodName === 'system.multicall') return fault('INCORRECT_PARAMETERS', 'Recursive system.multicall forbidden');
  return isList(params) ? answerCall(standIn, methodName, params) : fault('INCORRECT_PARAMETERS');
}

const METHODS: ReadonlyMap<string, Method> = new Map([
  ...Object.entries(SUPERVISOR).map(([name, answer]) => [`supervisor.${name}`, whileRunning(answer)] as const),
  ['system.listMethods', method([], () => [...METHODS.keys()].sort())],
  ['system.multicall', method([list], (standIn, calls) => multicall(calls, (call) => callWithin(standIn, call)))],
]);

export async function answerCall(standIn: StandIn, name: string, values: readonly Value[]): Promise<Value | Fault> {
  const answer = METHODS.get(name);
  if (!answer) return fault('UNKNOWN_METHOD', NOT_KEPT.includes(name) ? `runagain does not keep ${name}` : undefined);
  try {
    return await answer(standIn, values);
  } catch (error) {
    if (error instanceof Fault) return error;
    throw error;
  }
}
