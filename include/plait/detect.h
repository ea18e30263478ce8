/* Peaks and threshold crossings in a plan's output.
 *
 * Each is found once, and those of a range are that part of the whole recording's. Nothing is
 * compared across the end of a segment. What plait/measure.h says of plans and channels holds here
 * too. The rules below are for the positive sign; for the negative, turn the signal over. */
#ifndef PLAIT_DETECT_H
#define PLAIT_DETECT_H

#include <plait/plan.h>

typedef enum plait_detect_kind {
    /* Above the threshold, above the `exclusion` samples before it, and below none of as many after
     * it. */
    PLAIT_DETECT_PEAKS = 0,
    /* Above the threshold, where the `exclusion` samples before it are not. The first sample of a
     * segment is never one. */
    PLAIT_DETECT_CROSSINGS = 1,
} plait_detect_kind;

typedef enum plait_sign {
    PLAIT_SIGN_NEGATIVE = 0,
    PLAIT_SIGN_POSITIVE = 1,
    PLAIT_SIGN_BOTH = 2,
} plait_sign;

typedef struct plait_detect_options {
    size_t size;
    plait_detect_kind kind;
    plait_sign sign;

    /* A multiple of each channel's noise, which is sampled from the whole recording, apart from
     * flat stretches; 0: 5. It counts from the channel's median if that is over a quarter of the
     * noise. Unused channels are left out, and so, with a warning, are flat ones. */
    double threshold;
    /* NULL, or a threshold for each channel to use instead, in its unit and not negative. Infinity
     * excludes the channel. Required for a pipe. */
    const double *levels;

    int64_t exclusion; /* frames, up to 2^16; 0: those of 1 ms, rounded down, but at least 1 */

    /* If not 0, the radius in micrometres for non-maximum suppression. Peaks are found with an
     * exclusion of 1. One is kept only if no other of either sign, on its shank and within
     * `exclusion` frames and this radius, is a greater multiple of its threshold. Of equal ones,
     * the first is kept. */
    double radius;
} plait_detect_options;

#define PLAIT_DETECT_OPTIONS(...) PLAIT_SIZED(plait_detect_options, __VA_ARGS__)

typedef struct plait_detection {
    int64_t frame; /* of the plan's output */
    int32_t channel;
    float value;
} plait_detection;

/* Receives one or more detections, ordered by frame and then by channel, on the calling thread.
 * They are valid until it returns. If it fails, the detection stops and returns that status. */
typedef plait_status plait_detection_sink(void *context, const plait_detection *detections,
                                          int64_t count);

/* `options` may be NULL. */
PLAIT_API plait_status plait_plan_detect(plait_plan *plan, plait_range range,
                                         const plait_detect_options *options,
                                         plait_detection_sink *sink, void *context);

/* Writes them to a .csv or .npy file, as docs/command/analysis.md describes, or for "-" as CSV to
 * standard output. No file is left after a failure. Of `writing`, only `force` counts. Both options
 * and `count` may be NULL. */
PLAIT_API plait_status plait_plan_write_detections(plait_plan *plan, plait_range range,
                                                   const plait_detect_options *options,
                                                   const char *path,
                                                   const plait_write_options *writing,
                                                   int64_t *count);

#endif
