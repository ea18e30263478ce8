#include "report/study/windows.h"

#include "base/integer.h"
#include "recording/description.h"

#include <math.h>

enum {
    SHORT_WINDOW = 1 << 13, /* frames at the slower of the two rates */
    LONG_WINDOW = 1 << 16,
    WINDOW_VALUES = 1 << 22,      /* up to which a window is made longer */
    MOST_WINDOW_VALUES = 1 << 24, /* that are held */
    MEASURED_VALUES = 1 << 25,    /* in all the windows */
    FILTERED_VALUES = 1 << 29,    /* in all their halos */
    LEAST_WINDOWS = 2,
    EXCERPT = 900, /* frames at the slower rate */
    FEW_ROWS = 32
};

/* In frames of the input. */
static double count_halo(const plait_chain *chain) {
    double halo = 0;
    for (int i = 0; i < chain->count; i++) {
        const plait_operator *each = chain->operators[i];
        halo += (double)(each->before + each->after) * plait_fraction_to_double(chain->input.rate) /
                plait_fraction_to_double(each->input.rate);
    }
    return halo;
}

/* Moves it into the segment that has its middle, and past the window before it. */
static plait_range confine(plait_range window, const plait_description *input, plait_range free) {
    int64_t length = plait_range_length(window), middle = window.start + length / 2;
    plait_range segment = input->segments[plait_description_find_segment(input, middle)].frames;
    int64_t first = plait_max(segment.start, free.start), stop = plait_min(segment.stop, free.stop);
    int64_t start = plait_max(plait_min(window.start, stop - length), first);
    return (plait_range){start, plait_min(start + length, stop)};
}

static void choose_excerpt(plait_windows *self, int64_t wanted) {
    for (int i = 1; i < self->count; i++) {
        int64_t longer =
            plait_range_length(self->items[i]) - plait_range_length(self->items[self->shown]);
        if (longer > 0 || (longer == 0 && i <= self->count / 2))
            self->shown = i;
    }
    plait_range window = self->items[self->shown];
    int64_t length = plait_min(wanted, plait_range_length(window));
    int64_t start = window.start + (plait_range_length(window) - length) / 2;
    self->excerpt = (plait_range){start, start + length};
}

plait_windows plait_windows_place(const plait_plan *plan, plait_range range, int rows) {
    const plait_description *input = plait_recording_describe(plan->input);
    double ratio = plait_fraction_to_double(plan->chain.ratio), slowing = fmax(1 / ratio, 1);
    double width = fmax(input->channels, plan->output->channels * ratio), slow = LONG_WINDOW;
    while (slow > SHORT_WINDOW && slow * slowing * width > WINDOW_VALUES)
        slow /= 2;
    double frames = ceil(fmin(slow * slowing, MOST_WINDOW_VALUES / width));
    double afforded =
        fmin(MEASURED_VALUES / frames, FILTERED_VALUES / (count_halo(&plan->chain) + 1));
    int64_t all = plait_range_length(range);
    int64_t count = plait_clamp((int64_t)(afforded / width), LEAST_WINDOWS, PLAIT_MOST_WINDOWS);
    /* Those of a short range cover it, and are odd in number for the sake of their median. */
    count = plait_min(count, plait_divide_up(all, (int64_t)frames) | 1);
    int64_t share = all / count, length = plait_min((int64_t)frames, share);

    plait_windows self = {0};
    for (int64_t i = 0, start = range.start + (share - length) / 2; i < count;
         i++, start += share) {
        plait_range window = confine((plait_range){start, start + length}, input, range);
        if (window.start >= window.stop)
            continue;
        self.items[self.count++] = window;
        range.start = window.stop;
    }
    int64_t shown = rows == 1 ? LONG_WINDOW : rows <= FEW_ROWS ? 2 * EXCERPT : EXCERPT;
    choose_excerpt(&self, (int64_t)fmin((double)shown * slowing, frames));
    return self;
}
