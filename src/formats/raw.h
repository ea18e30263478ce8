/* Headerless samples, which are also the body of other formats. */
#ifndef PLAIT_FORMATS_RAW_H
#define PLAIT_FORMATS_RAW_H

#include <plait/recording.h>

#include "formats/output.h"

/* Counts the whole frames after the header. Leftover bytes get a warning; no frame is an error. */
plait_status plait_raw_count_frames(const char *path, int64_t header_bytes, size_t frame_bytes,
                                    plait_observer observer, int64_t *frames);

/* Opens a file of interleaved frames that has no header. */
plait_status plait_raw_open_described(const char *path, const plait_description *description,
                                      plait_recording **recording);

/* Opens a file whose samples follow a header, in either layout. */
plait_status plait_raw_open_samples(const char *path, const plait_description *description,
                                    int64_t header_bytes, plait_layout layout,
                                    plait_recording **recording);

/* Opens standard input. `text` describes it, in the syntax of plait_open_options' `raw`. */
plait_status plait_raw_open_standard(const char *text, plait_recording **recording);

/* An encoder's `write`, which appends the frames as they are. */
plait_status plait_raw_write(plait_output *output, const void *frames, int64_t count);

/* Parsing the option `raw`, which describes a headerless file: "channels=N,rate=HZ,dtype=int16". */

typedef struct plait_raw_spec {
    int channels;
    plait_fraction rate;
    plait_dtype dtype;
    plait_layout layout;
    bool layout_given;
    double gain, offset;
    char unit[32];
    int64_t header_bytes;
} plait_raw_spec;

plait_status plait_raw_spec_parse(const char *text, plait_raw_spec *spec);

/* Like plait_raw_spec_parse, but no key is required: a missing channels, rate or dtype is zero. */
plait_status plait_raw_spec_parse_some(const char *text, plait_raw_spec *spec);

/* The caller releases `*description`, even after a failure. */
plait_status plait_raw_spec_describe(const plait_raw_spec *spec, int64_t frames,
                                     plait_description **description);

#endif
