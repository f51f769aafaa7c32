// Linux's numbers, which are the same on x86-64 and arm64. RTMIN is 34, as for glibc, Docker and the kubelet.
const STANDARD: readonly string[] = (
  'HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG ' +
  'XCPU XFSZ VTALRM PROF WINCH IO PWR SYS'
).split(' ');
const ALIASES: ReadonlyMap<string, string> = new Map([
  ['IOT', 'ABRT'],
  ['CLD', 'CHLD'],
  ['POLL', 'IO'],
]);

export const SIGHUP = 1;
export const SIGINT = 2;
export const SIGQUIT = 3;
export const SIGKILL = 9;
export const SIGUSR2 = 12;
export const SIGTERM = 15;
export const SIGCHLD = 17;
export const SIGCONT = 18;
export const SIGSTOP = 19;
export const SIGTSTP = 20;
export const SIGURG = 23;
export const SIGWINCH = 28;
export const SIGRTMIN = 34;
export const SIGRTMAX = 64;

export function signalName(signal: number): string {
  if (signal > SIGRTMIN) return `SIGRTMIN+${signal - SIGRTMIN}`;
  if (signal === SIGRTMIN) return 'SIGRTMIN';
  return `SIG${STANDARD[signal - 1] ?? signal}`;
}

export function signalNumber(text: string): number | undefined {
  const name = text.toUpperCase().replace(/^SIG/, '');
  if (/^\d+$/.test(name)) return within(Number(name), 1);
  const realTime = /^RTMIN(\+\d+)?$|^RTMAX(-\d+)?$/.exec(name);
  if (realTime) {
    const base = name.startsWith('RTMIN') ? SIGRTMIN : SIGRTMAX;
    return within(base + Number(realTime[1] ?? realTime[2] ?? 0), SIGRTMIN);
  }
  return within(STANDARD.indexOf(ALIASES.get(name) ?? name) + 1, 1);
}

function within(signal: number, lowest: number): number | undefined {
  return signal >= lowest && signal <= SIGRTMAX ? signal : undefined;
}

/** The exit code of a process that this signal killed, as shells and Kubernetes show it. */
export function exitCodeOf(signal: number): number {
  return 128 + signal;
}
