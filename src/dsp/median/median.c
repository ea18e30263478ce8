#include "dsp/median/median.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/median/median.plk.h"
#include "dsp/median/ranks.plk.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

enum {
    WIDEST_WINDOW = 65535,
    /* the longest window for an item's registers; RANKS is faster beyond */
    MOST_IN_REGISTERS = 175,
    MOST_UNROLLED = 63, /* the same, where kernels must stay short to compile */
    SHORTEST_RUN = 64,
    RANKS_GROUP = 256, /* GROUP and SPAN in ranks.plk */
    RANKS_SPAN = 4096,
    MOST_RANKED = RANKS_SPAN - RANKS_GROUP
};

typedef enum method {
    SORTED,
    RANKS,
    TREES
} method;

typedef struct median {
    plait_operator base;
    int window;
    bool on_cpu;
    method method;
    plait_routine routine;
    plait_buffer *trees;
} median;

/* The output frames in a run. Each run starts by filling its window, so long runs waste less, but a
 * GPU needs many of them. */
static int64_t run_frames(const median *self) {
    if (self->method == RANKS)
        return RANKS_SPAN + 1 - self->window;
    return plait_max((int64_t)self->window * (self->on_cpu ? 8 : 2), SHORTEST_RUN);
}

/* The CPU tasks or kernel items needed for so many frames. */
static int64_t count_workers(const median *self, int64_t frames, int width) {
    int64_t columns = plait_divide_up(frames, run_frames(self)) * width;
    if (self->on_cpu)
        return columns / PLAIT_STRIP;
    return self->method == RANKS ? columns * RANKS_GROUP : columns;
}

/* The scratch for the tournament trees. Interleaved frames may add a short run for each channel. */
static int64_t tree_values(const median *self, int64_t frames) {
    plait_columns columns = self->base.output.columns;
    int64_t workers = count_workers(self, frames, columns.width) +
                      plait_min(columns.analogue, PLAIT_MOST_NARROW_COLUMNS);
    return self->method == TREES ? workers * PLAIT_MEDIAN_TREE_VALUES * self->window : 0;
}

static plait_status tune(plait_operator *base, plait_device *device) {
    median *self = (median *)base;
    self->on_cpu = plait_device_describe(device)->target == PLAIT_TARGET_CPU;
    int in_kernel = plait_routine_unrolls_far(device) ? MOST_IN_REGISTERS : MOST_UNROLLED;
    if (self->window <= (self->on_cpu ? PLAIT_MEDIAN_MOST_SORTED : in_kernel))
        self->method = SORTED;
    else
        self->method =
            plait_device_describe(device)->gpu && self->window <= MOST_RANKED ? RANKS : TREES;
    return PLAIT_OK;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    demand.bytes += tree_values((const median *)base, demand.frames) * (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    median *self = (median *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_constant window = {"WINDOW", self->window};
    const plait_routine_source sources[] = {
        [SORTED] = {.task = PLAIT_VECTOR_PICK(plait_slide_sorted, isa),
                    .text = median_source,
                    .file_name = "median.plk",
                    .kernel_name = "slide_sorted",
                    .constants = &window,
                    .constant_count = 1},
        [RANKS] = {.task = NULL,
                   .text = ranks_source,
                   .file_name = "ranks.plk",
                   .kernel_name = "select_ranks"},
        [TREES] = {.task = PLAIT_VECTOR_PICK(plait_slide_trees, isa),
                   .text = median_source,
                   .file_name = "median.plk",
                   .kernel_name = "slide_trees"},
    };
    PLAIT_TRY(plait_routine_make(&self->routine, device, &sources[self->method]));
    if (self->method != TREES)
        return PLAIT_OK;
    int64_t values = tree_values(self, demand.frames);
    if (values > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the window is too wide for so many channels: select fewer at a time");
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, values, &self->trees);
}

static plait_status run_wide(plait_operator *base, plait_stream *stream, const plait_step *step,
                             plait_frames *frames) {
    const median *self = (const median *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    plait_median_params params = {
        .frames = (int32_t)plait_frames_count(*frames),
        .analogue = input.columns.analogue,
        .width = input.columns.width,
        .pitch = input.columns.pitch,
        .lead = (int32_t)(frames->range.start - input.range.start),
        .inputs = (int32_t)plait_frames_count(input),
        .window = self->window,
        .run = (int32_t)run_frames(self),
    };
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_frames_span(input)},
        .params = &params,
        .params_size = sizeof params,
    };
    call.items = call.tasks = count_workers(self, params.frames, params.width);
    if (self->trees)
        call.spans[2] = plait_buffer_span(self->trees);
    return plait_routine_launch(&self->routine, stream, &call);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    return plait_run_interleaved(base, stream, step, frames, PLAIT_EDGES_ZERO, run_wide);
}

static void release(plait_operator *base) {
    median *self = (median *)base;
    plait_buffer_release(self->trees);
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {
        .tune = tune, .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    double window = settings[0].number;
    if (window > WIDEST_WINDOW || (int)window % 2 == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the width is %.0f samples, and must be odd and at most %d", window,
                          WIDEST_WINDOW);
    median *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->window = (int)window;
    self->base.before = self->base.after = self->window / 2;
    self->base.out_of_place = self->base.takes_narrow = true;
    self->base.per_channel = true;
    self->base.cost = 10 * (int64_t)self->window;
    return PLAIT_OK;
}

static const plait_stage_parameter width = {.name = "width",
                                            .type = PLAIT_TAKES_COUNT,
                                            .required = true,
                                            .help = "an odd number of samples"};

const plait_stage_row plait_median_stage = {
    .stage = {.name = "median",
              .help = "Running median of each channel",
              .example = "median:5",
              .arithmetic = 1},
    .create = create,
    .keeps_values = true,
    .parameters = {&width},
};
