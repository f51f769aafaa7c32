// A new process gets a copy of each of our descriptors, and closes it as it starts. On NFS and FUSE, a close waits for
// the volume, so no process could start while one hangs. Threads that use volumes keep their descriptors to themselves.
#include "system.h"

#include <sys/syscall.h>

enum { CLOSE_RANGE = 436, UNSHARE_FIRST = 2 };  // on every CPU; older headers lack them

// For this thread and those that it starts. It keeps the standard streams and two more descriptors, which may be -1.
// Before Linux 5.9 the table stays shared.
void use_own_descriptor_table(int kept, int also_kept) {
  int last = kept > also_kept ? kept : also_kept;
  if (last < STDERR_FILENO) last = STDERR_FILENO;
  if (syscall(CLOSE_RANGE, last + 1, ~0U, UNSHARE_FIRST) < 0) return;
  for (int fd = STDERR_FILENO + 1; fd < last; fd++)
    if (fd != kept && fd != also_kept) close(fd);
}
