/* Parsing the option `raw`, which describes a headerless file: "channels=N,rate=HZ,dtype=int16". */
#ifndef PLAIT_FORMATS_RAW_SPEC_H
#define PLAIT_FORMATS_RAW_SPEC_H

#include <plait/recording.h>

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
