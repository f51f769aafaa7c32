// A system call on a volume that hangs cannot be interrupted. So a thread makes such calls for the others, who wait for
// each one only so long, and then get ETIMEDOUT. Until that call returns, no other is made: each gets EALREADY at once.
// Descriptors that the thread has opened are of use only in further calls to it.
#include "system.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <time.h>

enum { FUTEX_WAIT_HERE = 128, FUTEX_WAKE_HERE = 129 };  // musl's toolchains come without the kernel's headers
enum { TICK_MS = 100 };
enum stage { IDLE, ASKED, ANSWERED, OVERDUE };

// The thread owns the last three while the stage is ASKED or OVERDUE.
struct volume_thread {
  pthread_mutex_t caller;  // one at a time
  atomic_bool started;
  atomic_int stage;
  struct file_request request;
  int64_t result;
  char *data;
};

static struct volume_thread threads[VOLUMES];

static int sleep_while(atomic_int *word, int value, const struct timespec *most) {
  return syscall(SYS_futex, word, FUTEX_WAIT_HERE, value, most) < 0 ? errno : 0;
}

static void wake(atomic_int *word) { syscall(SYS_futex, word, FUTEX_WAKE_HERE, 2); }

static void *serve(void *argument) {
  struct volume_thread *thread = argument;
  use_own_descriptor_table(-1, -1);
  for (;;) {
    for (int stage; (stage = thread->stage) == IDLE || stage == ANSWERED;) sleep_while(&thread->stage, stage, NULL);
    thread->result = file_call_make(&thread->request, thread->data);
    if (atomic_compare_exchange_strong(&thread->stage, &(int){ASKED}, ANSWERED)) {
      wake(&thread->stage);
      continue;
    }
    file_call_undo(&thread->request, thread->data, thread->result);
    thread->stage = IDLE;
  }
  return NULL;
}

// Only the supervisor's thread calls this. Returns 0 or a negative errno.
int volume_start(enum volume volume) {
  struct volume_thread *thread = &threads[volume];
  if (thread->started) return 0;
  if (!thread->data && !(thread->data = malloc(LARGEST_FILE_CALL + 2))) return -ENOMEM;
  thread->caller = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
  int error = start_thread(serve, thread);
  thread->started = !error;
  return error;
}

bool volume_is_started(enum volume volume) { return threads[volume].started; }

static bool has_stop_signal(void) {
  sigset_t pending;
  return sigpending(&pending) == 0 && (sigismember(&pending, SIGTERM) == 1 || sigismember(&pending, SIGINT) == 1);
}

// Counts short waits and not the clock, so that a container that was frozen does not blame the volume.
static void await_answer(struct volume_thread *thread, int patience_ms) {
  for (int64_t waited = 0; thread->stage == ASKED;) {
    if (sleep_while(&thread->stage, ASKED, &(struct timespec){.tv_nsec = TICK_MS * 1000000}) != ETIMEDOUT) continue;
    waited += TICK_MS;
    if (patience_ms == UNTIL_STOP_SIGNAL ? has_stop_signal() : waited >= patience_ms) return;
  }
}

static int64_t call_on(struct volume_thread *thread, const struct file_request *request, int patience_ms) {
  if (thread->stage == OVERDUE) return -EALREADY;
  thread->request = *request;
  if (request->in.size > 0) memcpy(thread->data, request->in.start, request->in.size);
  memset(thread->data + request->in.size, 0, 2);
  thread->stage = ASKED;
  wake(&thread->stage);
  await_answer(thread, patience_ms);
  if (atomic_compare_exchange_strong(&thread->stage, &(int){ASKED}, OVERDUE)) return -ETIMEDOUT;
  size_t got = thread->result > 0 ? thread->result : 0;
  if (request->out.size > 0)
    memcpy(request->out.start, thread->data, got < request->out.size ? got : request->out.size);
  return thread->result;
}

// Returns the call's result, or a negative errno.
int64_t volume_call(enum volume volume, const struct file_request *request, int patience_ms) {
  struct volume_thread *thread = &threads[volume];
  if (!thread->started || request->in.size > LARGEST_FILE_CALL || request->out.size > LARGEST_FILE_CALL) return -EINVAL;
  pthread_mutex_lock(&thread->caller);
  int64_t result = call_on(thread, request, patience_ms);
  pthread_mutex_unlock(&thread->caller);
  return result;
}
