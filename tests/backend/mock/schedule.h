/* The mock driver's scheduler, which decides when queued work runs. Callers hold the driver's
 * lock. */
#ifndef PLAIT_TESTS_MOCK_SCHEDULE_H
#define PLAIT_TESTS_MOCK_SCHEDULE_H

#include <stddef.h>
#include <stdint.h>

/* Both are numbers that are never reused. Work is numbered from 1, in the order of queuing. */
typedef struct position {
    uint64_t stream, work;
} position;

/* Queues a call of `run`, which may be NULL, on a copy of the `size` bytes at `argument`. It waits
 * for the stream's earlier work, and for everything up to `after` in that position's stream. */
void schedule_add(uint64_t stream, position after, void (*run)(void *argument),
                  const void *argument, size_t size);

/* The end of a stream's work so far. */
position schedule_end(uint64_t stream);

/* Runs the work up to a position, and perhaps other work. */
void schedule_reach(position target);

#endif
