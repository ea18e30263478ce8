#include "schedule.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

typedef struct work {
    struct work *older;
    position place, after;
    void (*run)(void *argument);
    max_align_t argument[];
} work;

static work *newest; /* of what has not run */
static uint64_t last_number, waits;

void schedule_add(uint64_t stream, position after, void (*run)(void *argument),
                  const void *argument, size_t size) {
    work *added = malloc(sizeof *added + size);
    if (!added)
        abort();
    *added = (work){.older = newest, .place = {stream, ++last_number}, .after = after, .run = run};
    if (size)
        memcpy(added->argument, argument, size);
    newest = added;
}

position schedule_end(uint64_t stream) {
    return (position){stream, last_number};
}

/* The link to the oldest work up to a position that has not run; NULL if it all has. */
static work **oldest_before(position target) {
    work **oldest = NULL;
    for (work **link = &newest; *link; link = &(*link)->older)
        if ((*link)->place.stream == target.stream && (*link)->place.work <= target.work)
            oldest = link;
    return oldest;
}

/* Runs one piece of work that stands between now and a position. Returns false if there is none. */
static bool step_towards(position target) {
    work **link = oldest_before(target);
    if (!link || step_towards((*link)->after))
        return link;
    work *next = *link;
    *link = next->older;
    if (next->run)
        next->run(next->argument);
    free(next);
    return true;
}

/* Running as little as possible exposes a read that comes too early. Running the newest work first
 * exposes a write that does. Waits switch between the two in a non-repeating pattern. */
void schedule_reach(position target) {
    bool newest_first = __builtin_parityll(waits++);
    while (oldest_before(target))
        step_towards(newest_first ? newest->place : target);
}
