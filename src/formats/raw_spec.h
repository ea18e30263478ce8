/* The text that describes a headerless file, as --raw takes it. */
#ifndef PLAIT_FORMATS_RAW_SPEC_H
#define PLAIT_FORMATS_RAW_SPEC_H

#include <plait/recording.h>

typedef struct plait_raw_spec {
    int channels;
    plait_fraction rate;
    plait_dtype dtype;
    plait_layout layout;
    double gain, offset;
    char unit[32];
    int64_t header_bytes;
} plait_raw_spec;

plait_status plait_raw_spec_parse(const char *text, plait_raw_spec *spec);

#endif
