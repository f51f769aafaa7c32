// Follows a run that has been asked to end, until its worker has ended. core/instance/wrappers.ts says who gets which signal.
import { exitCodeOf, SIGSTOP, SIGTERM, SIGTSTP } from '../../config/values/signals.ts';
import type { Exit } from '../../core/instance/state.ts';
import {
  childrenOf,
  exitOfRun,
  isDeafTo,
  isInBackground,
  type ProcessView,
  receiversOf,
  signalFor,
  STALL_MS,
} from '../../core/instance/wrappers.ts';
import { monotonicNow } from '../../runtime/clock.ts';
import { entryOf, hasOwnProc, isAlive, withDescendants } from '../../system/proc.ts';
import type { Family } from '../family.ts';
import { inspect, inspectToWorkers } from '../inspect.ts';
import { type ChildExit, exitOf } from '../parent.ts';
import { askToEnd, killWithWorker } from './deliver.ts';
import { PipeReaders } from './pipe-readers.ts';
import { continueStopped, LOOK_AGAIN_MS } from './sent-signals.ts';

/** The command, or a child of one of the run's shells. Such a child becomes ours if the shell dies. */
interface Member {
  readonly pid: number;
  readonly isInBackground: boolean;
  /** `reading` is a child of ours that is left to reach the end of its pipe. */
  stage: 'below' | 'reading' | 'asked';
  /** The workers and scripts that got the signal for it. */
  receivers: readonly number[];
  readonly children: Member[];
  exit: Exit | null;
}

export interface RunStopSetup {
  readonly family: Family;
  /** The command's. */
  readonly pid: number;
  /** `-g`. */
  readonly toGroup: boolean;
  /** Whether what a shell has put in the background may outlive the run. */
  readonly sparesBackground: boolean;
  readonly runsOnce: boolean;
  /** Our children that are this run's. */
  readonly ownChildren: () => readonly number[];
  readonly onForbidden: (signal: number) => void;
  /** Called once, with the run's result. */
  readonly onEnd: (exit: Exit) => void;
}

const newMember = (pid: number, inBackground: boolean): Member => ({
  pid,
  isInBackground: inBackground,
  stage: 'below',
  receivers: [],
  children: [],
  exit: null,
});

export class RunStop {
  readonly #setup: RunStopSetup;
  readonly #command: Member;
  readonly #members = new Map<number, Member>();
  readonly #readers: PipeReaders;
  #signal = SIGTERM;
  #workerSeenAt = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(setup: RunStopSetup) {
    this.#setup = setup;
    this.#command = newMember(setup.pid, false);
    this.#members.set(setup.pid, this.#command);
    this.#readers = new PipeReaders(setup.family);
  }

  /** The process that stands for the run: the command, or a worker that has outlived it. */
  get pid(): number | null {
    return this.#decidersOf(this.#command).find(({ exit }) => exit === null)?.pid ?? null;
  }

  /** Each call sends the signal anew. */
  ask(signal: number): void {
    this.#signal = signal;
    this.#workerSeenAt = monotonicNow();
    this.#setup.family.sent.forgetAll();
    for (const member of this.#livingMembers()) if (member.stage === 'asked') this.#askMember(member);
    if (this.#command.stage === 'below') this.#askMember(this.#command);
    this.#advance();
  }

  kill(): void {
    for (const { pid, stage } of this.#livingMembers()) if (stage !== 'below') killWithWorker(pid);
  }

  onExits(exits: readonly ChildExit[]): void {
    for (const { pid, status } of exits) {
      const member = this.#members.get(pid);
      if (!member || member.exit) continue;
      member.exit = exitOf(status);
      if (member.stage === 'below') member.stage = 'asked';
    }
    this.#advance();
  }

  #livingMembers(): readonly Member[] {
    return [...this.#members.values()].filter(({ exit }) => exit === null);
  }

  /** Whether it ended because a shell died of our signal. A shell that exits through its own trap has chosen its result. */
  #givesWay({ pid, exit, receivers }: Member): boolean {
    if (exit === null || exit.exitCode === 0) return false;
    const isObeying = exit.exitCode === exitCodeOf(this.#signal) || exit.exitCode === exitCodeOf(SIGTERM);
    // Each wrapper has its own way to report that its shell was killed.
    return isObeying || !receivers.includes(pid);
  }

  /** The workers whose results are the member's: those in the foreground, and the first of a pipeline. */
  #decidersOf(member: Member): readonly Member[] {
    const children = this.#givesWay(member) ? member.children : [];
    const asked = children.filter(({ stage }) => stage === 'asked');
    const choices = [
      asked.filter((each) => !each.isInBackground),
      asked,
      children.filter(({ stage }) => stage === 'reading'),
    ];
    return choices.find(({ length }) => length > 0)?.flatMap((each) => this.#decidersOf(each)) ?? [member];
  }

  #advance(): void {
    const children = this.#members.size > 1 ? this.#setup.ownChildren() : [];
    const orphans = [...this.#members.values()]
      .filter((member) => member.exit === null || this.#givesWay(member))
      .flatMap((member) => member.children)
      .filter(({ pid, stage, exit }) => stage !== 'asked' && exit === null && children.includes(pid));
    const reading = this.#readers.stillReading(
      orphans.map(({ pid }) => pid),
      children,
    );
    for (const member of orphans) {
      if (reading.has(member.pid)) member.stage = 'reading';
      else this.#askMember(member);
    }
    const exits = this.#decidersOf(this.#command).map(({ exit }) => exit);
    if (!exits.includes(null)) return this.#end(exits.find((exit) => exit?.exitCode !== 0) ?? exits[0]);
    const isDirect = this.#members.size === 1 && this.#command.receivers.includes(this.#command.pid);
    if (!isDirect) this.#timer ??= setTimeout(() => this.#lookAgain(), LOOK_AGAIN_MS);
  }

  #end(ofWorker: Exit | null | undefined): void {
    const own = this.#command.exit;
    clearTimeout(this.#timer);
    if (own) this.#setup.onEnd(ofWorker ? exitOfRun(own, ofWorker, this.#signal, this.#setup.runsOnce) : own);
  }

  #lookAgain(): void {
    this.#timer = undefined;
    const { sent } = this.#setup.family;
    sent.forgetSwallowed();
    const asked = this.#livingMembers().filter(({ stage }) => stage === 'asked');
    const isAtWork = ({ pid, stage, receivers }: Member): boolean =>
      stage === 'reading' ? isAlive(pid) : receivers.some(isAlive);
    if (this.#livingMembers().some(isAtWork)) this.#workerSeenAt = monotonicNow();
    // A wrapper that outlives its worker has gone on to something else, as npm does after `prestart`.
    const hasMovedOn = monotonicNow() - this.#workerSeenAt >= STALL_MS;
    if (hasMovedOn) {
      this.#workerSeenAt = monotonicNow();
      // An exit can be lost with a keeper that is killed.
      if (this.#command.exit && !asked.some(({ pid }) => entryOf(pid))) return this.#end(null);
    }
    for (const member of asked) {
      if (hasMovedOn || member.receivers.some((pid) => !sent.wasAsked(pid) && isAlive(pid)))
        this.#askMember(member, hasMovedOn);
    }
    this.#advance();
  }

  /** `hasMovedOn` says that a shell which looked like a mere wrapper has a script after all. */
  #askMember(member: Member, hasMovedOn: boolean = false): void {
    const { family, toGroup, sparesBackground, onForbidden } = this.#setup;
    const signal = this.#signal;
    const seen = toGroup ? inspect(member.pid) : inspectToWorkers(member.pid);
    const processes = seen.map((each) => (hasMovedOn && each.isShell ? { ...each, isWrapper: false } : each));
    const receivers = receiversOf(processes);
    member.stage = 'asked';
    member.receivers =
      processes.length === 0 ? [member.pid] : receivers.flatMap(({ pid, isWrapper }) => (isWrapper ? [] : pid));
    for (const child of receivers.flatMap((each) => (each.isShell ? childrenOf(processes, each) : []))) {
      if (toGroup || !sparesBackground || !isInBackground(child))
        this.#follow(member, child.pid, isInBackground(child));
    }
    if (toGroup && this.#askGroup(member, processes)) return;
    if (askToEnd(family.sent, member.pid, processes, signal, this.#command.pid) !== 'forbidden') return;
    onForbidden(signal);
    // The run cannot wait for a worker that will never hear of the stop.
    for (const { children } of this.#members.values())
      if (children.includes(member)) children.splice(children.indexOf(member), 1);
  }

  #follow(parent: Member, pid: number, inBackground: boolean): void {
    if (this.#members.has(pid)) return;
    const member = newMember(pid, inBackground);
    this.#members.set(pid, member);
    parent.children.push(member);
  }

  /**
   * For `-g`. True if one signal to the group has done it all. That cannot be where a wrapper would pass it on a second
   * time, or where a shell must die first so that we learn its worker's result.
   */
  #askGroup(member: Member, processes: readonly ProcessView[]): boolean {
    const { family, ownChildren } = this.#setup;
    const { sent, group } = family;
    const signal = this.#signal;
    const isWaiting = (each: ProcessView): boolean => childrenOf(processes, each).length > 0;
    const diesFirst = (each: ProcessView): boolean => {
      const its = signalFor(processes, each, signal, this.#command.pid);
      return each.isShell && isWaiting(each) && !each.catches.includes(its) && !isDeafTo(each, its);
    };
    const wrappers = new Set(processes.filter((each) => each.isWrapper && isWaiting(each)).map(({ pid }) => pid));
    const receivers = receiversOf(processes);
    if (member === this.#command) {
      if (wrappers.size === 0 && !receivers.some(diesFirst)) {
        const all = withDescendants(ownChildren());
        if (sent.askGroup(group, all, signal) !== 'sent') return false;
        if (signal !== SIGSTOP && signal !== SIGTSTP) continueStopped(all, -group);
        // The command may have left its group.
        return !hasOwnProc() || sent.wasAsked(member.pid);
      }
      for (const pid of ownChildren()) if (entryOf(pid)?.group === group) this.#follow(member, pid, true);
    }
    for (const receiver of receivers.filter((each) => !diesFirst(each))) {
      const itsGroup = entryOf(receiver.pid)?.group;
      const below = withDescendants([receiver.pid]).slice(1);
      const members = below.filter((pid) => !wrappers.has(pid) && entryOf(pid)?.group === itsGroup);
      sent.askOnce(receiver.pid, signalFor(processes, receiver, signal, this.#command.pid));
      for (const pid of members) sent.askOnce(pid, signal, true);
    }
    return false;
  }
}
