/* Summaries: the moments or the linear trend of each column of each block of frames. Sums run in
 * the order of the frames, over the differences from a value near them, so that an offset costs no
 * accuracy. */
#ifndef PLAIT_DSP_MEASURE_SUMMARY_H
#define PLAIT_DSP_MEASURE_SUMMARY_H

#include "base/dispatch.h"
#include "dsp/frames.h"
#include "dsp/routine.h"

/* `Params` in summary.plk. */
typedef struct plait_summary_params {
    int32_t blocks, length, step, width, pitch;
    float mean_scale, slope_scale;
} plait_summary_params;

enum {
    PLAIT_SUMMARY_TASK_COLUMNS = 128
};

/* The rows of a block's moments. Its centre is its first value plus the mean difference from that,
 * and the sums are of differences from the centre. */
enum {
    PLAIT_MOMENT_CENTRE,
    PLAIT_MOMENT_SUM,
    PLAIT_MOMENT_SQUARES,
    PLAIT_MOMENT_LEAST,
    PLAIT_MOMENT_MOST,
    PLAIT_MOMENT_ROWS
};

PLAIT_VECTOR_DECLARE(plait_find_moments);

/* The trends of dsp/fft/dft.h: the first value; the sum of the differences from it, times
 * `mean_scale`; and their sum weighted by the distance from the middle, times `slope_scale`. A
 * block may be long, so each 16 frames are summed alone, and those sums added by Kahan
 * summation. */
PLAIT_VECTOR_DECLARE(plait_find_trends);

/* Not a summary: each frame minus a row of centres, without padding. A frame is a block. */
PLAIT_VECTOR_DECLARE(plait_subtract_centres);

/* Launching those routines. */

typedef enum plait_summary_kind {
    PLAIT_SUMMARY_MOMENTS,
    PLAIT_SUMMARY_TRENDS,
    PLAIT_SUMMARY_CENTRED
} plait_summary_kind;

typedef struct plait_summariser {
    plait_summary_kind kind;
    plait_routine routine;
} plait_summariser;

plait_status plait_summariser_make(plait_summariser *summariser, plait_device *device,
                                   plait_summary_kind kind);

/* The parameters' width and pitch are taken from the frames. `centres` is NULL unless the kind is
 * PLAIT_SUMMARY_CENTRED. */
plait_status plait_summarise(const plait_summariser *summariser, plait_stream *stream,
                             plait_buffer *output, plait_frames frames, plait_buffer *centres,
                             plait_summary_params params);

/* Centring: subtracting a value from each column, to give a matrix that can be multiplied. */

typedef struct plait_centring {
    int64_t most; /* frames at a time */
    plait_summariser summariser;
    plait_buffer *centres, *scratch;
} plait_centring;

/* `centres` has `columns.width` values. Waits for the device. The caller releases it, also after a
 * failure. */
plait_status plait_centring_make(plait_centring *centring, plait_stream *stream,
                                 plait_columns columns, const float *centres, int64_t most);
void plait_centring_release(plait_centring *centring);

/* Centres the analogue columns of up to `most` frames, and leaves the rest in `*frames`. */
plait_status plait_centring_take(const plait_centring *centring, plait_stream *stream,
                                 plait_frames *frames, plait_matrix *centred);

/* Subtracts `centres`, which has `pitch` values, and leaves the frames in their spare buffer. The
 * summariser is of the kind PLAIT_SUMMARY_CENTRED. */
plait_status plait_frames_centre(plait_frames *frames, plait_stream *stream,
                                 const plait_summariser *summariser, plait_buffer *centres);

#endif
