// One process of a pool of event listeners.
import { quote } from '../../config/values/raw-setting.ts';
import type { ListenerKeys } from '../../config/plan/plan.ts';
import type { Addon } from '../../system/addon.ts';
import type { Log } from '../daemon/activity-log.ts';
import { type Answer, AnswerReader } from './answers.ts';
import type { NumberedEvent } from './events.ts';
import { ListenerPipes } from './pipes.ts';
import { outcomeOf } from './results.ts';

// A rejected event is sent again after this, which doubles while rejections follow each other.
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [50, 1000];
const PRINT_AGAIN_MS = 20;

export interface ListenerSetup {
  readonly name: string;
  readonly instance: number;
  readonly handler: ListenerKeys['resultHandler'];
  /** False if too much is waiting for stdout's reader. */
  readonly print: (text: string) => boolean;
}

/** What a listener tells its pool. */
export interface ListenerNews {
  onFree(): void;
  /** The event was refused, or its listener has gone. */
  giveBack(event: NumberedEvent): void;
  readonly log: Log;
}

export class Listener {
  readonly instance: number;
  readonly pipes: ListenerPipes;
  readonly #setup: ListenerSetup;
  readonly #news: ListenerNews;
  #answers = new AnswerReader();
  #event: NumberedEvent | null = null;
  #isRunning = false;
  #retryMs = FIRST_RETRY_MS;
  /** While it is set, the listener gets no event. */
  #delay: NodeJS.Timeout | undefined;

  constructor(addon: Addon, setup: ListenerSetup, news: ListenerNews) {
    this.instance = setup.instance;
    this.#setup = setup;
    this.#news = news;
    const onBytes = (bytes: string): void => {
      for (const answer of this.#answers.read(bytes)) this.#onAnswer(answer);
      news.onFree();
    };
    this.pipes = new ListenerPipes(addon, onBytes, () => news.onFree());
  }

  get isFree(): boolean {
    return this.#isRunning && this.#answers.isReady && !this.pipes.isSending && !this.#delay;
  }

  send(event: NumberedEvent, envelope: Buffer): void {
    this.#event = event;
    this.#answers.onEventSent();
    this.pipes.send(envelope);
  }

  /** Only a process that is RUNNING gets events. */
  setRunning(isRunning: boolean): void {
    this.#isRunning = isRunning;
    this.#news.onFree();
  }

  onRunEnded(): void {
    this.#isRunning = false;
    this.pipes.readRest();
    this.#giveBack();
    this.#news.onFree();
  }

  /** This can come before the news that the last run has ended. */
  beforeRun(): void {
    this.onRunEnded();
    this.pipes.empty();
    this.#answers = new AnswerReader();
  }

  #giveBack(): void {
    const event = this.#event;
    this.#event = null;
    if (event) this.#news.giveBack(event);
  }

  #after(ms: number, action?: () => void): void {
    this.#delay = setTimeout(() => {
      this.#delay = undefined;
      action?.();
      this.#news.onFree();
    }, ms);
  }

  #print(text: string): void {
    if (text !== '' && !this.#setup.print(text)) this.#after(PRINT_AGAIN_MS, () => this.#print(text));
  }

  #warn(text: string): void {
    this.#news.log('warn', `${this.#setup.name}: ${text}`);
  }

  #onResult(body: string): void {
    const { isAccepted, printed } = outcomeOf(this.#setup.handler, body);
    this.#print(printed);
    if (isAccepted) {
      [this.#event, this.#retryMs] = [null, FIRST_RETRY_MS];
      return;
    }
    this.#warn('event was rejected');
    this.#after(this.#retryMs);
    this.#retryMs = Math.min(2 * this.#retryMs, LONGEST_RETRY_MS);
  }

  #onAnswer(answer: Answer): void {
    if (answer.kind === 'result') this.#onResult(answer.body);
    if (answer.kind === 'broken') {
      const cause = `it printed ${quote(answer.got)} where the protocol has ${answer.expected}`;
      this.#warn(
        `has entered the UNKNOWN state and will no longer receive events: ${cause}. Print other text to stderr`,
      );
    }
    this.#giveBack();
  }
}
