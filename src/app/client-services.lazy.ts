// What the supervisor does only for `runagain status` and `runagain reload`, and so loads only for them.
import { differenceOf, runsAlike } from '../config/plan/difference.ts';
import type { Plan, Program } from '../config/plan/plan.ts';
import type { Answer } from '../control/sockets.ts';
import type { Reply } from '../core/control.ts';
import type { Instance } from '../core/instance/instance.ts';
import type { Tails } from '../core/instance/state.ts';
import { stayingOf } from '../core/pool/blocks.ts';
import type { Pool } from '../core/pool/state.ts';
import { errorLineOf } from '../report/excerpt.ts';
import { settingsInForce } from '../report/settings-in-force.ts';
import { monotonicNow } from '../runtime/clock.ts';
import type { Loop, World } from '../runtime/loop.ts';
import type { PlanReading } from '../runtime/extension-port.ts';

/** A later run is going on, and the failure no longer counts against it. */
function isPastFailure({ run, streak, program }: Instance): boolean {
  return run !== null && (streak.failures === 0 || monotonicNow() - run.startedAt >= program.settings.resetAfter);
}

export function confidencesOf(
  state: Readonly<Pool>,
  failureTailsOf: (slot: number) => Tails | undefined,
): Pick<Answer, 'settings' | 'errorLines'> {
  const errorLines = stayingOf(state)
    .filter((each) => !isPastFailure(each))
    .flatMap(({ slot, key, lastRun }) => {
      const tails = state.plan.settings.terminationOutput ? failureTailsOf(slot) : undefined;
      const text = lastRun?.error ?? (tails && (errorLineOf(tails.stderr) ?? errorLineOf(tails.stdout)));
      return text ? [[key, text] as const] : [];
    });
  return { settings: settingsInForce(state.plan), errorLines };
}

const sizeOf = ({ range, instances }: Program): string => (range ? `${range.min}-${range.max}` : String(instances));

/** A program is changed, too, while some of its instances still run what an earlier reload could not replace. */
function describeDifference(state: Readonly<Pool>, read: Plan): readonly string[] {
  const { added, removed, scaled, changed } = differenceOf(state.plan, read);
  const programs = new Map(read.programs.map((program) => [program.name, program]));
  const inUse = new Set(stayingOf(state).map(({ program, nextProgram }) => nextProgram ?? program));
  const behind = [...inUse].filter((each) => !runsAlike(each, programs.get(each.name) ?? each)).map(({ name }) => name);
  return [
    ...added.map((name) => `added: ${name}`),
    ...[...new Set([...changed, ...behind])].map((name) => `changed: ${name}`),
    ...read.programs
      .filter(({ name }) => scaled.includes(name))
      .map((each) => `scaled: ${each.name} to ${sizeOf(each)}`),
    ...removed.map((name) => `removed: ${name}`),
  ];
}

/** A reload that is tried again changes nothing, and must not read as a cure for what the first one broke. */
function stillBroken(state: Readonly<Pool>): readonly string[] {
  const broken = stayingOf(state).find((each) => each.isOnProbation && each.streak.failures > 0);
  return broken && !isPastFailure(broken)
    ? [`${broken.key} is failing, and this reload changes nothing for it. See runagain status`]
    : [];
}

export function reload(
  loop: Pick<Loop, 'state' | 'command'>,
  { plan, problems, warnings: ofFile }: PlanReading,
  isDryRun: boolean,
  obstacleTo: World['obstacleTo'],
  onReply: (reply: Reply) => void,
): void {
  const command = { name: 'reload', plan } as const;
  const refuse = (why: string): void => onReply({ kind: 'refused', message: `nothing was changed:\n${why}` });
  if (problems.length > 0) return refuse(problems.join('\n'));
  const notes = describeDifference(loop.state, plan);
  const { needsNewContainer } = differenceOf(loop.state.plan, plan);
  const warnings = [
    ...ofFile,
    ...needsNewContainer.map((name) => `${name} has changed, which needs a new container`),
    ...(notes.length === 0 ? stillBroken(loop.state) : []),
  ];
  if (!isDryRun) {
    return loop.command(command, (reply) => {
      if (reply.kind === 'refused') refuse(reply.message);
      else onReply(reply.kind === 'accepted' ? { ...reply, notes, warnings } : reply);
    });
  }
  // The loop looks for an obstacle itself, and a dry run does not reach it.
  const obstacle = obstacleTo(command, loop.state);
  if (obstacle !== null) return refuse(obstacle);
  onReply({ kind: 'accepted', instances: [], notes, warnings });
  return onReply({ kind: 'done' });
}
