#include "dsp/operator.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/description.h"
#include "recording/fraction.h"

#include <inttypes.h>

enum {
    USUAL_WINDOWS = 32,
    USUAL_WINDOW_FRAMES = 4096
};

void *plait_operator_allocate(size_t size, const plait_operator_type *type,
                              const plait_signal *input, plait_operator **created) {
    *created = plait_allocate(1, size);
    if (*created)
        **created = (plait_operator){.type = type,
                                     .input = *input,
                                     .output = *input,
                                     .up = 1,
                                     .down = 1,
                                     .windows = USUAL_WINDOWS,
                                     .window_frames = USUAL_WINDOW_FRAMES};
    return *created;
}

void plait_operator_release(plait_operator *self) {
    if (!self)
        return;
    if (self->type->release)
        self->type->release(self);
    plait_description_release(self->description);
    plait_free(self->tables);
    plait_free(self);
}

plait_status plait_operator_edit(plait_operator *self) {
    if (!self->description)
        PLAIT_TRY(plait_description_copy(self->input.description, &self->description));
    return plait_signal_describe(&self->output, self->description, &self->tables);
}

plait_status plait_operator_mark_filtered(plait_operator *self) {
    PLAIT_TRY(plait_operator_edit(self));
    self->description->is_filtered = true;
    return PLAIT_OK;
}

plait_status plait_operator_resample(plait_operator *self, int64_t up, int64_t down) {
    plait_fraction ratio;
    plait_fraction_reduce(up, down, &ratio);
    if (ratio.numerator > PLAIT_MOST_RATIO_TERM || ratio.denominator > PLAIT_MOST_RATIO_TERM)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the rate would change by %" PRId64 "/%" PRId64
                          ", and neither term may be above %d",
                          ratio.numerator, ratio.denominator, PLAIT_MOST_RATIO_TERM);
    self->up = ratio.numerator;
    self->down = ratio.denominator;
    self->output.resampled |= self->up != self->down;
    PLAIT_TRY(plait_operator_edit(self));
    PLAIT_TRY(plait_description_resample(self->description, ratio));
    return plait_operator_edit(self);
}

static int64_t to_input(const plait_operator *self, int64_t frames) {
    return plait_scale_up(frames, (plait_fraction){self->down, self->up});
}

plait_demand plait_operator_demand(const plait_operator *self, plait_demand demand) {
    int64_t halo = self->before + self->after + (self->up > 1);
    demand.chunk = to_input(self, demand.chunk);
    demand.frames = plait_min(to_input(self, demand.frames) + halo, self->input.frames);
    demand.rewind = to_input(self, demand.rewind) + halo;
    demand.behind = to_input(self, demand.behind);
    demand.ahead = to_input(self, demand.ahead);
    demand.head = demand.head > 0 ? to_input(self, demand.head) + self->after : 0;
    return demand;
}

plait_step plait_operator_plan(const plait_operator *self, plait_range wanted) {
    plait_fraction back = {self->down, self->up};
    int64_t first = plait_scale_down(wanted.start, back) - self->before;
    int64_t last = plait_scale_down(wanted.stop - 1, back) + self->after;
    return (plait_step){.input = {plait_max(first, 0), plait_min(last + 1, self->length)},
                        .output = wanted};
}

plait_frames plait_operator_swap_buffers(const plait_operator *self, const plait_step *step,
                                         plait_frames *frames) {
    plait_frames input = *frames;
    plait_columns columns = self->takes_narrow ? input.columns : self->output.columns;
    *frames = (plait_frames){.buffer = input.spare,
                             .first = 0,
                             .range = step->output,
                             .columns = columns,
                             .spare = input.buffer};
    return input;
}
