/* Resampling digital channels without losing pulses.
 *
 * With the rule `sample`, or at a higher rate, a new frame has the value of the last old one at or
 * before it. Otherwise the changes of value form a queue, and each new frame applies the oldest
 * that is due. So every value lasts at least one frame, in order, and none is invented. A frame
 * also applies changes that have waited 2 frames, if they are to other bits. It applies any that
 * has waited 6, and if a bit then changes twice, a pulse is lost.
 *
 * To give the same bytes for any range, the queue is simulated in blocks of 8 new frames, counted
 * from the start of the segment, each from an empty queue 12 frames before it (the warm-up). If a
 * block ends with a different queue than the next one starts with, that also counts as a loss.
 *
 * On another clock, a new frame stands for the nearest old one, and there is a queue at any rate.
 */
#ifndef PLAIT_DSP_CODEC_DIGITAL_H
#define PLAIT_DSP_CODEC_DIGITAL_H

#include "dsp/retiming.h"
#include "dsp/routine.h"
#include "dsp/stage.h"

/* The parameter `digital` of the stages that change the rate. Its value is a plait_digital_rule. */
extern const plait_stage_parameter plait_digital_parameter;

typedef struct plait_digital_change {
    plait_fraction ratio; /* of the new rate to the old */
    plait_digital_rule rule;
    plait_warp warp; /* if it has a retiming, that takes the place of the ratio */
} plait_digital_change;

/* The old frames that the `wanted` new ones come from. The range may go beyond the segment. */
plait_range plait_digital_source(plait_digital_change change, plait_range wanted);

/* The most by which that range starts before the first wanted frame, in old frames. */
int64_t plait_digital_reach(plait_digital_change change);

plait_status plait_digital_make_routine(plait_routine *routine, plait_device *device);

typedef struct plait_digital_call {
    plait_digital_change change;
    int columns;
    plait_span from, to; /* dense rows of float32 */
    plait_range source, wanted;
    /* Both ranges end the segment, and the last new frame also stands for the old ones after it. */
    bool takes_tail;
    /* With the rule `keep`, the value at PLAIT_COUNTER_LOST_CHANGE is lowered to the index in
     * `from` of a change that was lost. */
    plait_span counters;
} plait_digital_call;

plait_status plait_digital_resample(const plait_routine *routine, plait_stream *stream,
                                    const plait_digital_call *call);

#endif
