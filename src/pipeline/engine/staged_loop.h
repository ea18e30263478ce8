/* A loop whose four steps overlap, so that reading, computing and writing happen at the same time.
 *
 * Each piece of work occupies one slot of a small ring, and goes through plan, load, launch and
 * retire in that order. Each step handles the pieces in order, and has exclusive use of a slot
 * while it works on it. */
#ifndef PLAIT_PIPELINE_ENGINE_STAGED_LOOP_H
#define PLAIT_PIPELINE_ENGINE_STAGED_LOOP_H

#include <plait/status.h>

typedef plait_status plait_loop_step(void *context, int slot);

typedef struct plait_staged_loop {
    int slots; /* with only one, every step runs on the calling thread */
    void *context;
    bool (*plan)(void *context, int slot); /* on the calling thread; false if nothing is left */
    plait_loop_step *load;                 /* on a thread of its own */
    plait_loop_step *launch;               /* on the calling thread */
    plait_loop_step *retire;               /* on a thread of its own */
} plait_staged_loop;

/* Returns when all the work is retired, or when every step has stopped after the first failure. */
plait_status plait_staged_loop_run(const plait_staged_loop *loop);

#endif
