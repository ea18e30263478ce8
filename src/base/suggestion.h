/* Finding what a misspelt word was meant to be. */
#ifndef PLAIT_BASE_SUGGESTION_H
#define PLAIT_BASE_SUGGESTION_H

#include <stddef.h>

/* Set `word`, offer each candidate, and read `best`, which stays NULL if none is close. */
typedef struct plait_suggestion {
    const char *word;
    const char *best;
    size_t distance;
} plait_suggestion;

void plait_suggestion_offer(plait_suggestion *suggestion, const char *candidate);

#endif
