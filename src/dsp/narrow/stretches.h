/* Packed frames as a wide signal, for the vector code that is written for one.
 *
 * Sixteen stretches of time are dealt side by side: column c of stretch s becomes column 16 c + s.
 * Each channel then fills a strip. For any number of channels, that is one transposition. */
#ifndef PLAIT_DSP_NARROW_STRETCHES_H
#define PLAIT_DSP_NARROW_STRETCHES_H

#include "dsp/narrow/packing.h"
#include "dsp/operator.h"
#include "dsp/source.h"

/* Stretch s starts at frame first + s x step. The next sixteen follow in the wide signal, whose
 * length is a multiple of `length`. */
typedef struct plait_stretches {
    int64_t first, step, length;
    plait_edges edges; /* what is dealt from beyond the packed frames' range */
} plait_stretches;

plait_columns plait_columns_dealt(plait_columns packed);

plait_status plait_stretches_deal(plait_stream *stream, plait_frames wide, plait_frames packed,
                                  plait_stretches cut);

/* The way back, for stretches that do not overlap. What lies beyond the range is dropped. */
plait_status plait_stretches_join(plait_stream *stream, plait_frames packed, plait_frames wide,
                                  plait_stretches cut);

typedef plait_status plait_wide_run(plait_operator *self, plait_stream *stream,
                                    const plait_step *step, plait_frames *frames);

/* An operator's `run`, given one that knows nothing of packing. The operator has the usual plan,
 * keeps nothing from pass to pass, and extends a segment by `edges`. `run` must take its columns
 * from the frames: those that are packed reach it dealt or, if they are too few, padded. */
plait_status plait_stretches_run(plait_operator *self, plait_stream *stream, const plait_step *step,
                                 plait_frames *frames, plait_edges edges, plait_wide_run *run);

#endif
