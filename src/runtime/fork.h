/* A driver's threads and memory are not in the child of a fork, where a call into it may hang. */
#ifndef PLAIT_RUNTIME_FORK_H
#define PLAIT_RUNTIME_FORK_H

#include "runtime/target.h"

/* The table for a device that is being connected. It is the target's own; but for the CPU, the
 * child of a later fork finds in its place one that refuses all work and releases nothing. */
const plait_backend *plait_fork_guard(plait_target target);

/* Whether this process is such a child. */
bool plait_fork_lost_driver(void);

#endif
