// Wires the modules together and starts the loop.
import { mostInstancesOf } from '../config/plan/instance-command.ts';
import type { Machine } from '../config/plan/machine.ts';
import type { Plan } from '../config/plan/plan.ts';
import { redisUrlOf } from '../config/plan/servers.ts';
import { openSockets } from '../control/server.ts';
import { isUnproven, slotsToSample } from '../core/pool/activity.ts';
import { initialState, type Pool } from '../core/pool/state.ts';
import type * as Http from '../http/server.ts';
import type { Logger } from '../output/logger.ts';
import { planStreams } from '../output/streams.ts';
import { programPageShedder } from '../process/memory/program-pages.ts';
import { openSensors } from '../process/sensors.ts';
import { commandName } from '../process/spawn/command.ts';
import type { Status } from '../report/status.ts';
import { statusOf } from '../report/status-of-pool.ts';
import { type Subject, subjectKeeper } from '../report/subject.ts';
import { moment } from '../runtime/clock.ts';
import { Loop, type World } from '../runtime/loop.ts';
import type { Output } from '../runtime/output-port.ts';
import { Reporter } from '../runtime/reporter.ts';
import type { Extension, Supervisor } from '../runtime/extension-port.ts';
import type { Slot } from '../runtime/slot.ts';
import type { TerminationFile } from '../runtime/store-port.ts';
import { openState } from '../store/open.ts';
import { hasFreeDescriptors } from '../system/connection-limit.ts';
import { heapKeeper } from '../system/heap.ts';
import { lookAtLogPath } from '../system/volume.ts';
import { announceWorkers } from './announce-workers.ts';
import { openBackend } from './backend.ts';
import { tagOf } from './second-supervisor.ts';
import type * as ClientServices from './client-services.lazy.ts';
import type { Context } from '../cli/context.ts';
import { EnvFiles } from './env-files.ts';
import { watcherKeeper } from './watchers.ts';
import { measurer } from './measure.ts';
import { openExtension } from './open-extension.ts';
import { Secrets } from './secrets.ts';
import { checkMachine, obstacleTo } from './preflight.ts';
import type { Invocation } from '../cli/settings.ts';

export interface Reporting {
  readonly subject: Subject;
  readonly logger: Logger;
  readonly terminationFile: TerminationFile | null;
  /** Where that file is. */
  readonly messagePath: string | null;
}

// What clients must leave free: for hooks, logs and /proc, and for each replacement that overlaps the old run.
const OWN_DESCRIPTORS = 20;
const DESCRIPTORS_FOR_AN_OVERLAP = 9;

function descriptorsToKeep({ programs }: Plan): number {
  const overlaps = programs.reduce((sum, each) => sum + (each.settings.overlap ? mostInstancesOf(each) : 0), 0);
  return OWN_DESCRIPTORS + overlaps * DESCRIPTORS_FOR_AN_OVERLAP;
}

/** A terminal is handed to the command directly, unless something needs to see the output. */
function needsOutput({ settings, bareShellOnTerminal }: Invocation): boolean {
  const { stateDir, silenceTimeout, rules } = settings;
  const needed =
    typeof stateDir === 'string' || silenceTimeout !== null || rules.some(({ onOutput }) => onOutput !== null);
  return needed && !bareShellOnTerminal;
}

/** A supervisord file's log directories must exist. One whose volume hangs is taken to, since we must not wait for it. */
function sparingLogVolumes(addon: Context['addon']): Partial<Machine> {
  if (typeof addon === 'string') return {};
  return {
    isDirectory(path: string): boolean {
      const found = lookAtLogPath(addon, path);
      return found === 'unknown' || (found !== 'absent' && found.isDirectory());
    },
  };
}

/** Node's own exit waits for its threads, and one of those may be stuck in a name lookup. */
function exit({ addon }: Context, { programs }: Plan, code: number): void {
  const mayBeStuck = programs.some((program) => program.settings.waitFor.length > 0 || redisUrlOf(program) !== null);
  return mayBeStuck && typeof addon !== 'string' ? addon.exit(code) : process.exit(code);
}

/** `onOutput` is called as soon as our own lines must go through the output's queue. */
export async function assemble(
  context: Context,
  invocation: Invocation,
  reporting: Reporting,
  onOutput: (output: Output) => void,
): Promise<void> {
  const { addon, locks, launch } = context;
  const { plan, settings } = invocation;
  const { subject, logger, terminationFile } = reporting;
  const warn = logger.warnOnce;
  const streams = planStreams(needsOutput(invocation), plan.isPool);
  const envFiles = new EnvFiles(invocation.machine, logger.log);
  const secrets = new Secrets(launch.environment, plan, envFiles);
  const { processes, output } = openBackend(context, invocation, streams, logger, envFiles.read);
  onOutput(output);
  const sensors = openSensors(launch.environment, () => archive.tmpfsBytes());
  checkMachine(subject.plan, sensors);

  const slots = new Map<number, Slot>();
  let extension: Extension | null = null;
  let started: Loop | null = null;
  const currentState = (): Readonly<Pool> => started?.state ?? initialState(plan);
  const measure = measurer(slots, launch);
  const status = (withMemory: boolean): Status => {
    // All that a probe needs of the runs' activity is whether one has proven its release.
    started?.sampleActivity(slotsToSample(currentState(), (each) => withMemory || isUnproven(currentState(), each)));
    return statusOf(currentState(), moment(), measure(withMemory));
  };
  const isShortOfDescriptors = (): boolean => !hasFreeDescriptors(descriptorsToKeep(currentState().plan));
  const served = { firstProgram: plan.programs[0]?.name ?? '', status, isShortOfDescriptors, warn };
  const metrics =
    settings.listen && (await (require('../http/server.ts') as typeof Http).serve(settings.listen, served));
  const services = (): typeof ClientServices => require('./client-services.lazy.ts') as typeof ClientServices;
  const readPlan: Supervisor['readPlan'] = () => {
    const { plan: read, findings } = invocation.readAgain(sparingLogVolumes(addon));
    secrets.learn(read);
    return { plan: read, problems: findings.problems, warnings: findings.warnings };
  };
  const socket =
    typeof addon === 'string'
      ? null
      : openSockets(addon, tagOf(reporting.messagePath), {
          answer: (withMemory) => ({ status: status(withMemory), stateDir: archive.directory }),
          confidences: () => services().confidencesOf(loop.state, (slot) => reporter.failureTailsOf(slot)),
          command: (command, onReply) =>
            command.name === 'reload'
              ? services().reload(loop, readPlan(), command.dryRun, world.obstacleTo, onReply)
              : loop.command(command, onReply),
          isShortOfDescriptors,
          log: logger.log,
          warn,
        });
  const terminal = !streams.pipeStdout || !streams.pipeStderr;
  const opened = openState(plan, launch.environment, logger, { addon, locks, socket, terminal });
  const { archive, history, rememberedSuccess } = opened;

  const shedPages = typeof addon === 'string' ? null : programPageShedder(addon);
  const reporter: Reporter = new Reporter(slots, {
    log: logger.log,
    archive,
    terminationFile,
    hideSecrets: secrets.hide,
    subjectOf: subjectKeeper(subject, commandName),
    introduce: () => announceWorkers(plan, typeof addon === 'string' ? null : processes, logger.log),
    onNotice(notice, origin) {
      if (notice.event === 'run.started') shedPages?.();
      metrics?.onNotice(notice);
      extension?.onNotice(notice, origin);
    },
    onTold: () => extension?.onSettled(),
  });
  const world: World = {
    processes,
    output,
    sensors,
    reporter,
    slots,
    obstacleTo: (command, state) => obstacleTo(command, state, processes, sensors),
    watch: watcherKeeper({ launch, processes, log: logger.log, loop: () => loop }),
    extension: () => extension,
    onIdle: heapKeeper(),
    exit(code) {
      const leave = (): void => {
        try {
          extension?.close();
        } finally {
          exit(context, loop.state.plan, code);
        }
      };
      // The extension's clients that waited for the last run get their answers first.
      if (extension) setImmediate(leave);
      else leave();
    },
  };
  const loop: Loop = new Loop(initialState(plan, history), world);
  started = loop;
  if (plan.supervisord) {
    const control = {
      command: loop.command,
      signal: (signal: number) => loop.send({ type: 'signal', signal }),
      readPlan,
    };
    const seeing = { plan: () => loop.state.plan, status: () => statusOf(loop.state, moment(), measure(false)) };
    extension = await openExtension(
      { ...control, ...seeing, output, isShortOfDescriptors, log: logger.log, warn },
      context,
    );
  }
  process.on('uncaughtException', loop.fail);
  processes.listen(loop.receive);
  if (launch.earlySignal !== null) loop.receive({ type: 'signal', signal: launch.earlySignal });
  loop.send({
    type: 'begin',
    rememberedSuccess,
    pauses: plan.supervisord?.remembersPauses === false ? [] : opened.pauses,
  });
}
