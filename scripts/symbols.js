// The addon links to no libc, and takes its symbols from whichever one Node runs on. This checks that it can.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';

// What musl and glibc 2.28, the oldest that Node 20 runs on, both export. Left out on purpose:
// - atoi, strtol, sscanf and their kin, which glibc 2.38's headers turn into __isoc23_*;
// - stat, fstat, lstat, fstatat and mknod, which glibc exports only from 2.33;
// - realpath, posix_spawn, sched_getaffinity and timer_create, where a call that names no version gets an ancient one.
export const ALLOWED = new Set(
  `__errno_location __libc_current_sigrtmax __libc_current_sigrtmin _exit abort accept accept4 access bind calloc chdir
  chmod chown clock_gettime clone close closedir connect dlsym dprintf dup dup2 dup3 environ epoll_create1 epoll_ctl
  epoll_pwait epoll_wait eventfd eventfd_read eventfd_write execve faccessat fallocate fchdir fchmod fchown fcntl
  fdatasync flock fork free freelocale
  fstatfs fstatvfs fsync ftruncate getcwd getegid getenv geteuid getgid getgroups getpeername
  getpgid getpgrp getpid getppid getpriority getrlimit getsid getsockname getsockopt getuid inotify_add_watch
  inotify_init1 inotify_rm_watch ioctl isatty kill killpg listen lseek madvise malloc memchr memcmp memcpy memmem
  memmove mempcpy memrchr memset mkdir mmap mprotect mremap munmap nanosleep newlocale
  open openat opendir pipe pipe2 poll
  posix_fallocate ppoll prctl pread prlimit pthread_attr_destroy pthread_attr_init pthread_attr_setdetachstate
  pthread_attr_setstacksize pthread_cond_broadcast pthread_cond_signal pthread_cond_wait pthread_detach pthread_join
  pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock pthread_mutex_unlock pthread_once
  pthread_self pwrite pwritev qsort raise read readdir readlink readlinkat readv realloc recv recvfrom recvmsg rename
  sched_yield send sendfile sendmsg sendto setgid setgroups setpgid setpriority setresgid setresuid setrlimit setsid
  setsockopt setuid shutdown sigaction sigaddset sigdelset sigemptyset sigfillset sigismember signalfd sigpending
  sigprocmask sigtimedwait sigwaitinfo snprintf socket socketpair splice stpcpy strchr strchrnul strcmp strcpy strcspn
  strdup strerror strlen strncmp strncpy strndup strnlen strrchr strspn strstr syscall sysconf tcgetattr tcgetpgrp
  tcgetsid tcsetattr tcsetpgrp tee timerfd_create timerfd_settime umask unlink usleep vfork vmsplice vsnprintf wait4
  waitid waitpid write writev`.split(/\s+/),
);

const FROM_NODE = /^(napi|uv)_/;
const DYNAMIC_SYMBOLS = 11;
const SECTION_SIZE = 64;
const SYMBOL_SIZE = 24;

/** Reads a 64-bit little-endian ELF file directly, since a machine with a compiler need not have nm for each CPU. */
export function undefinedSymbols(path) {
  const elf = readFileSync(path);
  const long = (at) => Number(elf.readBigUInt64LE(at));
  const sections = Array.from({ length: elf.readUInt16LE(60) }, (_, index) => {
    const at = long(40) + index * SECTION_SIZE;
    return {
      type: elf.readUInt32LE(at + 4),
      start: long(at + 24),
      size: long(at + 32),
      link: elf.readUInt32LE(at + 40),
    };
  });
  const { start, size, link } = sections.find(({ type }) => type === DYNAMIC_SYMBOLS);
  return Array.from({ length: size / SYMBOL_SIZE }, (_, index) => start + index * SYMBOL_SIZE)
    .filter((at) => elf.readUInt16LE(at + 6) === 0)
    .map((at) => sections[link].start + elf.readUInt32LE(at))
    .map((name) => elf.toString('latin1', name, elf.indexOf(0, name)))
    .filter(Boolean);
}

/** What is wrong with the addon at `path`, or undefined. */
export function symbolProblem(path) {
  const unknown = undefinedSymbols(path).filter((name) => !ALLOWED.has(name) && !FROM_NODE.test(name));
  if (unknown.length === 0) return undefined;
  return `${basename(path)} needs ${unknown.join(', ')}, which the libc in a user's image may lack.
If musl and glibc 2.28 both export it, add it to ALLOWED in scripts/symbols.js; test/native/addon-symbols.long.test.js
checks that list. Otherwise do without it: use syscall(), or parse the number in TypeScript or with a loop.`;
}
