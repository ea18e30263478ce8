/* Recordings that are computed from their frame numbers, and short ways to run stages on them. */
#ifndef PLAIT_TESTS_PIPELINE_FIXTURE_H
#define PLAIT_TESTS_PIPELINE_FIXTURE_H

#include <plait/signal.h>

#include "support/devices.h"

#include <stdatomic.h>

typedef enum pattern {
    NOISE,   /* about 2000 +- 100 */
    IMPULSE, /* at frame 100, with another two thirds of the way through */
    TIES,    /* 0, 1 or 2 */
    LOUD     /* the whole range of int16 */
} pattern;

/* The parameters of a synthetic recording. They must outlive the recording. */
typedef struct made_up {
    int channels;
    int64_t frames;
    pattern pattern;
    plait_dtype dtype; /* none: int16 */
    bool probe;        /* gains, an unused channel in the middle, and a digital one last */
    int64_t origin;    /* the first frame's number in the pattern */
    int64_t gap;       /* the frame at which a second segment starts, if not 0 */
    int64_t poisoned;  /* the frame at which channel 1 is NaN, if not 0 */
    atomic_llong frames_read;
} made_up;

plait_recording *make_recording(made_up *what);

/* `stages` are separated by spaces. The digital channel is noise, which no lower rate can hold, so
 * a change of rate has digital=merge unless it says otherwise. */
plait_pipeline *make_pipeline(const char *stages);
plait_plan *make_plan(made_up *input, const char *stages, const plait_plan_options *options);

typedef struct result {
    unsigned char *bytes; /* the caller frees them */
    size_t size, frame_size;
    int64_t clipped;
} result;

result read_range(plait_plan *plan, plait_range range);
result read_all(plait_plan *plan);

/* Makes a plan, reads all of its output, and releases it. */
result run_stages(made_up *input, const char *stages, const plait_plan_options *options);

/* For random chains: 0, unless PLAIT_TEST_SEED moves on to others. */
uint64_t first_seed(void);

/* From 0 up to `count`. */
int64_t pick(uint64_t *seed, int64_t count);

#define PICK(seed, table) ((table)[pick(seed, sizeof(table) / sizeof *(table))])

#endif
