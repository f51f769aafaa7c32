// Reads what a listener prints: READY, and after each event a RESULT. It keeps only so much, whatever is printed.

export type Answer =
  | { readonly kind: 'ready' }
  /** The body is latin1. */
  | { readonly kind: 'result'; readonly body: string }
  /** Nothing that the listener prints after this counts. */
  | { readonly kind: 'broken'; readonly expected: string; readonly got: string };

type Awaited =
  | { readonly name: 'READY' | 'RESULT' | 'nothing' | 'broken' }
  | { readonly name: 'body'; readonly missing: number; readonly start: string };

const READY = 'READY\n';
// More than the largest event, which a listener may repeat in its answer.
const LONGEST_BODY = 2 * 1024 * 1024;
const LONGEST_LINE = 64;

export class AnswerReader {
  #awaited: Awaited = { name: 'READY' };
  #unread = '';

  get isReady(): boolean {
    return this.#awaited.name === 'nothing';
  }

  onEventSent(): void {
    this.#awaited = { name: 'RESULT' };
  }

  /** `bytes` is latin1. */
  read(bytes: string): readonly Answer[] {
    this.#unread += bytes;
    const answers: Answer[] = [];
    for (let answer = this.#next(); answer; answer = this.#next()) answers.push(answer);
    return answers;
  }

  #take(count: number): string {
    const taken = this.#unread.slice(0, count);
    this.#unread = this.#unread.slice(count);
    return taken;
  }

  #break(expected: string): Answer {
    this.#awaited = { name: 'broken' };
    return { kind: 'broken', expected, got: this.#take(LONGEST_LINE) };
  }

  #next(): Answer | undefined {
    const awaited = this.#awaited;
    switch (awaited.name) {
      case 'broken':
        this.#unread = '';
        return undefined;
      case 'nothing':
        return this.#unread === '' ? undefined : this.#break('nothing before the next event');
      case 'READY':
        if (this.#unread.length < READY.length) return undefined;
        if (!this.#unread.startsWith(READY)) return this.#break('READY');
        this.#take(READY.length);
        this.#awaited = { name: 'nothing' };
        return { kind: 'ready' };
      case 'RESULT': {
        const start = this.#unread.slice(0, LONGEST_LINE);
        if (!start.includes('\n') && start.length < LONGEST_LINE) return undefined;
        const [line, size] = /^RESULT +(\d+)[ \r]*\n/.exec(start) ?? [];
        if (line === undefined) return this.#break('RESULT and a length');
        this.#take(line.length);
        this.#awaited = { name: 'body', missing: Number(size), start: '' };
        return this.#next();
      }
      case 'body': {
        const more = this.#take(awaited.missing);
        const [missing, start] = [
          awaited.missing - more.length,
          awaited.start + more.slice(0, LONGEST_BODY - awaited.start.length),
        ];
        this.#awaited = missing > 0 ? { name: 'body', missing, start } : { name: 'READY' };
        return missing > 0 ? undefined : { kind: 'result', body: start };
      }
    }
  }
}
