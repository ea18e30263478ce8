/* The members of BrainVision's encoder. The output's own file is the .eeg, which has the samples.
 */
#ifndef PLAIT_FORMATS_BRAINVISION_WRITE_H
#define PLAIT_FORMATS_BRAINVISION_WRITE_H

#include "formats/format.h"

bool plait_brainvision_states(const char *path, plait_dtype dtype);
plait_dtype plait_brainvision_choose_dtype(const char *path, const plait_description *description);
plait_status plait_brainvision_start(plait_output *output);
plait_status plait_brainvision_write(plait_output *output, const void *frames, int64_t count);

#endif
