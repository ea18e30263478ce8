/* Frames less a value for each column, as a matrix to multiply. */
#ifndef PLAIT_DSP_MEASURE_CENTRING_H
#define PLAIT_DSP_MEASURE_CENTRING_H

#include "dsp/frames.h"
#include "dsp/measure/summary.h"

typedef struct plait_centring {
    int64_t most; /* frames at a time */
    plait_summariser summariser;
    plait_buffer *centres, *room;
} plait_centring;

/* `centres` has `columns.width` values. Blocks. The caller releases it after a failure too. */
plait_status plait_centring_make(plait_centring *centring, plait_stream *stream,
                                 plait_columns columns, const float *centres, int64_t most);
void plait_centring_release(plait_centring *centring);

/* Takes the analogue columns of up to `most` frames, and leaves the rest in `*frames`. */
plait_status plait_centring_take(const plait_centring *centring, plait_stream *stream,
                                 plait_frames *frames, plait_matrix *centred);

/* Moves the frames to their spare buffer, less `centres`, which has `pitch` values. The summariser
 * is of the kind PLAIT_SUMMARY_CENTRED. */
plait_status plait_frames_centre(plait_frames *frames, plait_stream *stream,
                                 const plait_summariser *summariser, plait_buffer *centres);

#endif
