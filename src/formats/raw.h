/* Headerless samples, which are also the body of other formats. */
#ifndef PLAIT_FORMATS_RAW_H
#define PLAIT_FORMATS_RAW_H

#include "formats/output.h"

/* The whole frames in a file after its header. Spare bytes get a warning; no frame is an error. */
plait_status plait_raw_count_frames(const char *path, int64_t header_bytes, size_t frame_bytes,
                                    plait_observer observer, int64_t *frames);

/* Opens a file that holds the description's frames, packed, and starts with the first. */
plait_status plait_raw_open_described(const char *path, const plait_description *description,
                                      plait_recording **recording);

/* The same, for frames that follow a header and have any layout. */
plait_status plait_raw_open_samples(const char *path, const plait_description *description,
                                    int64_t header_bytes, plait_layout layout,
                                    plait_recording **recording);

/* Opens standard input as `text`, a plait_open_options' `raw`, describes it. */
plait_status plait_raw_open_standard(const char *text, plait_recording **recording);

/* An encoder's `write`, which appends the frames as they are. */
plait_status plait_raw_write(plait_output *output, const void *frames, int64_t count);

#endif
