/* Overlapping reading, computing and writing.
 *
 * Pieces of work go round a few slots, and through four stations in order. Each station takes the
 * pieces in order too, and has a slot to itself while it works on it. */
#ifndef PLAIT_PIPELINE_ENGINE_CONVEYOR_H
#define PLAIT_PIPELINE_ENGINE_CONVEYOR_H

#include <plait/status.h>

typedef plait_status plait_station(void *context, int slot);

typedef struct plait_conveyor {
    int slots; /* with only one, every station works on the calling thread */
    void *context;
    bool (*plan)(void *context, int slot); /* on the calling thread; false if nothing is left */
    plait_station *load;                   /* on a thread of its own */
    plait_station *launch;                 /* on the calling thread */
    plait_station *retire;                 /* on a thread of its own */
} plait_conveyor;

/* Returns when all the work is retired, or every station has stopped after the first failure. */
plait_status plait_conveyor_run(const plait_conveyor *conveyor);

#endif
