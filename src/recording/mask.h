/* Parsing ordered lists of channels. */
#ifndef PLAIT_RECORDING_MASK_H
#define PLAIT_RECORDING_MASK_H

#include <plait/description.h>

/* Reads a list as plait_mask_parse does, but keeps its order and its repeats. The caller frees
 * `*channels`, also after a failure. */
plait_status plait_channel_list_parse(const char *text, const plait_description *description,
                                      int **channels, int *count);

#endif
