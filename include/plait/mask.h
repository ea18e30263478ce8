/* Sets of channels. Threads may share a mask that none of them changes. */
#ifndef PLAIT_MASK_H
#define PLAIT_MASK_H

#include <plait/recording.h>

typedef struct plait_mask plait_mask;

/* An empty set, out of that many channels. */
PLAIT_API plait_status plait_mask_create(int channels, plait_mask **mask);

/* Reads a list such as "0-63,100,SY0": indices, ranges that include both ends, and names. A name
 * stands for every channel that has it. One that is digits, or has a comma, goes in double quotes.
 */
PLAIT_API plait_status plait_mask_parse(const char *text, const plait_description *description,
                                        plait_mask **mask);
PLAIT_API void plait_mask_release(plait_mask *mask);

PLAIT_API plait_status plait_mask_set(plait_mask *mask, int channel, bool included);

/* False if there is no such channel. */
PLAIT_API bool plait_mask_has(const plait_mask *mask, int channel);

/* How many channels are in the set. */
PLAIT_API int plait_mask_count(const plait_mask *mask);

/* A view of the channels in the mask, in the recording's order. The mask is not empty, and was
 * made for as many channels as the recording has. */
PLAIT_API plait_status plait_recording_select(plait_recording *recording, const plait_mask *mask,
                                              plait_recording **view);

#endif
