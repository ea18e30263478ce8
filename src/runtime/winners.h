/* The tuner's memory: a device's own list, in front of the disk cache. */
#ifndef PLAIT_RUNTIME_WINNERS_H
#define PLAIT_RUNTIME_WINNERS_H

#include <plait/tuner.h>

#include "base/hash.h"

typedef struct plait_winner plait_winner;

/* `question` stands for all that a winner depends on, but for the device. */
bool plait_winners_find(plait_device *device, plait_digest question, const plait_tuning *tuning,
                        size_t *winner);
void plait_winners_keep(plait_device *device, plait_digest question, const plait_tuning *tuning,
                        size_t winner);

/* Keeps it off the disk, and so only as long as the device. */
void plait_winners_remember(plait_device *device, plait_digest question, size_t index);
void plait_winners_release(plait_winner *list);

#endif
