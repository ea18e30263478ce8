/* A recording of int32 whose every sample says where it is. */
#ifndef PLAIT_TESTS_RAMP_H
#define PLAIT_TESTS_RAMP_H

#include "support/check.h"

#include <plait/reader.h>

#include <stdatomic.h>

typedef struct ramp {
    int channels;
    int64_t faulty_frame; /* reading it fails; 0: none does */
    atomic_int reads, inside, closes;
    atomic_bool overlapped;
} ramp;

int32_t ramp_value(int64_t frame, int channel);
plait_description *ramp_describe(int channels, int64_t frames);

/* Takes over the description. The reader is not concurrent. */
plait_recording *ramp_open(ramp *source, plait_description *description);

#endif
