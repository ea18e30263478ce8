#include "dsp/measure/rivals.h"

#include "base/error.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool are_near(const plait_rivals *self, int first, int second) {
    const plait_channel *a = plait_description_channel(self->description, first);
    const plait_channel *b = plait_description_channel(self->description, second);
    double across = a->x - b->x, along = a->y - b->y;
    return first == second ||
           (plait_channel_is_spatial(a) && plait_channel_is_spatial(b) && a->shank == b->shank &&
            sqrt(across * across + along * along) <= self->options->radius);
}

static bool beats(const plait_rivals *self, const plait_detection *rival,
                  const plait_detection *peak) {
    const double *levels = self->options->levels;
    double theirs = fabs(rival->value - self->centres[rival->channel]);
    double ours = fabs(peak->value - self->centres[peak->channel]);
    if (levels[rival->channel] != levels[peak->channel]) { /* which may both be zero */
        theirs *= levels[peak->channel];
        ours *= levels[rival->channel];
    }
    return (theirs > ours || (theirs == ours && rival < peak)) &&
           are_near(self, rival->channel, peak->channel);
}

static bool wins(const plait_rivals *self, int64_t index) {
    const plait_detection *peak = &self->held[index];
    for (int64_t way = -1; way <= 1; way += 2)
        for (int64_t i = index + way; i >= 0 && i < self->count; i += way) {
            if (llabs(self->held[i].frame - peak->frame) > self->options->exclusion)
                break;
            if (beats(self, &self->held[i], peak))
                return false;
        }
    return true;
}

static plait_status hold(plait_rivals *self, const plait_detection *detections, int64_t count) {
    if (self->count + count >= self->capacity) {
        int64_t capacity = 2 * (self->count + count) + 1;
        plait_detection *held = plait_reallocate(self->held, 2 * (size_t)capacity, sizeof *held);
        if (!held)
            return PLAIT_ERROR_MEMORY;
        self->held = held;
        self->winners = held + capacity;
        self->capacity = capacity;
    }
    memcpy(self->held + self->count, detections, (size_t)count * sizeof *detections);
    self->count += count;
    return PLAIT_OK;
}

plait_status plait_rivals_take(void *context, const plait_detection *detections, int64_t count,
                               int64_t known) {
    plait_rivals *self = context;
    PLAIT_TRY(hold(self, detections, count));
    int64_t exclusion = self->options->exclusion, settled = known - exclusion;
    int64_t won = 0, stale = 0;
    for (; self->judged < self->count && self->held[self->judged].frame < settled; self->judged++)
        if (wins(self, self->judged))
            self->winners[won++] = self->held[self->judged];
    while (stale < self->count && self->held[stale].frame < settled - exclusion)
        stale++;
    self->count -= stale;
    self->judged -= stale;
    memmove(self->held, self->held + stale, (size_t)self->count * sizeof *self->held);
    return self->taker(self->context, self->winners, won, known == INT64_MAX ? known : settled);
}

void plait_rivals_release(plait_rivals *rivals) {
    plait_free(rivals->held);
}
