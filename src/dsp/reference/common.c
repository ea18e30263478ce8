#include "dsp/reference/common.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/geometry.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

#include "dsp/reference/common.plk.h"

#include <string.h>

/* Batcher's merge exchange, which sorts any number of values. */
static int list_exchanges(int columns, int32_t *network) {
    int top = 1, length = 0;
    while (2 * top < columns)
        top *= 2;
    for (int bit = top; bit > 0; bit /= 2)
        for (int span = 2 * top; span > bit; span /= 2) {
            bool first = span == 2 * top;
            int distance = first ? bit : span - bit;
            for (int i = 0; i + distance < columns; i++)
                if (first == !(i & bit)) {
                    network[length++] = i;
                    network[length++] = i + distance;
                }
        }
    return length;
}

int plait_network_make(int columns, int32_t network[PLAIT_NETWORK_CAPACITY]) {
    int length = list_exchanges(columns, network), kept = length;
    bool needed[PLAIT_NETWORK_MOST_COLUMNS] = {0};
    needed[(columns - 1) / 2] = needed[columns / 2] = true;
    for (int at = length - 2; at >= 0; at -= 2) {
        int32_t low = network[at], high = network[at + 1];
        if (!needed[low] && !needed[high])
            continue;
        needed[low] = needed[high] = true;
        network[--kept] = high;
        network[--kept] = low;
    }
    length -= kept;
    memmove(network, network + kept, (size_t)length * sizeof *network);
    network[length] = -1;
    return length + 1;
}

typedef struct common {
    plait_operator base;
    bool median;
    int cleared;
    int groups;  /* 0 if all the spatial columns are one group and its sources */
    int longest; /* the most sources in a group */
    int length;
    int32_t *lists;
    plait_routine routine, interleaved;
    plait_buffer *device_lists, *spare;
} common;

static int64_t spare_count(const common *self, int64_t frames) {
    int64_t tasks = plait_divide_up(frames, PLAIT_COMMON_TASK_FRAMES);
    return self->groups ? tasks * self->base.input.columns.pitch : 0;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const common *self = (const common *)base;
    demand.bytes += (self->length + spare_count(self, demand.frames)) * (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

static bool suits_network(const common *self) {
    return self->median && !self->groups && !self->routine.kernel &&
           self->longest <= PLAIT_NETWORK_MOST_COLUMNS;
}

/* Uploads a sorting network in place of the lists. */
static plait_status prepare_network(common *self, plait_stream *stream, plait_isa isa) {
    int32_t network[PLAIT_NETWORK_CAPACITY];
    int length = plait_network_make(self->longest, network);
    self->routine.task = PLAIT_VECTOR_PICK(plait_subtract_network_median, isa);
    return plait_upload(stream, PLAIT_INT32, network, length, &self->device_lists);
}

static bool has_few_columns(const common *self) {
    return self->base.input.columns.spatial <= PLAIT_STRIP;
}

/* Makes the mean or median routine, and its form for interleaved frames, which is CPU-only. On the
 * CPU, an ungrouped median of few columns uses a sorting network, and groups need a scratch frame
 * for each task. */
static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    common *self = (common *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_constant constants[] = {
        {"SOURCES", self->longest}, {"LISTED", self->groups > 0}, {"ALONE", has_few_columns(self)}};
    plait_routine_source source = {
        .task = self->median ? PLAIT_VECTOR_PICK(plait_subtract_median, isa)
                             : PLAIT_VECTOR_PICK(plait_subtract_mean, isa),
        .text = common_source,
        .file_name = "common.plk",
        .kernel_name = self->median ? "subtract_median" : "subtract_mean",
        .constants = constants,
        .constant_count = PLAIT_COUNT(constants),
    };
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    self->interleaved.task = self->median
                                 ? PLAIT_VECTOR_PICK(plait_subtract_interleaved_median, isa)
                                 : PLAIT_VECTOR_PICK(plait_subtract_interleaved_mean, isa);
    if (suits_network(self))
        return prepare_network(self, stream, isa);
    if (self->groups && !self->routine.kernel)
        PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                      spare_count(self, demand.frames), &self->spare));
    return plait_upload(stream, PLAIT_INT32, self->lists, self->length, &self->device_lists);
}

static int count_frame_items(const common *self, const plait_device *device) {
    if (!self->median)
        return PLAIT_STRIP;
    return has_few_columns(self) ? 1 : plait_device_describe(device)->subgroup_size;
}

/* Subtracts the reference in place. Interleaved frames (dsp/narrow/narrow.h) are recognised by
 * having more spatial columns than the signal, and take their own routine. */
static plait_status run_wide(plait_operator *base, plait_stream *stream, const plait_step *step,
                             plait_frames *frames) {
    (void)step;
    common *self = (common *)base;
    int64_t count = plait_frames_count(*frames);
    int columns = base->input.columns.spatial;
    bool interleaved = frames->columns.spatial > columns;
    plait_common_params params = {.frames = (int32_t)count,
                                  .columns = columns,
                                  .pitch = frames->columns.pitch,
                                  .reciprocal = 1 / (float)columns,
                                  .groups = self->groups,
                                  .cleared = self->cleared};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_buffer_span(self->device_lists),
                  plait_buffer_span(self->spare)},
        .params = &params,
        .params_size = sizeof params,
        .items = count * count_frame_items(self, plait_stream_device(stream)),
        .tasks = plait_divide_up(count, PLAIT_COMMON_TASK_FRAMES),
    };
    return plait_routine_launch(interleaved ? &self->interleaved : &self->routine, stream, &call);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    return plait_run_interleaved(base, stream, step, frames, PLAIT_EDGES_ZERO, run_wide);
}

static void release(plait_operator *base) {
    common *self = (common *)base;
    plait_buffer_release(self->device_lists);
    plait_buffer_release(self->spare);
    plait_free(self->lists);
}

static int32_t *owners_of(const common *self) {
    return self->lists + (int64_t)self->groups * PLAIT_GROUP_FIELDS;
}

/* Appends a group's source columns to the lists, and fills in its fields (see common.h). The
 * sources are its columns that are in `among`, or all of them if that is NULL. */
static plait_status list_group(common *self, int group, const bool *among) {
    int32_t *fields = self->lists + (int64_t)group * PLAIT_GROUP_FIELDS;
    int first = -1, sources = self->length;
    for (int column = 0; column < self->base.input.columns.spatial; column++) {
        if (owners_of(self)[column] != group)
            continue;
        first = first < 0 ? column : first;
        fields[PLAIT_GROUP_STOP] = column + 1;
        if (!among || among[column])
            self->lists[self->length++] = column;
    }
    int count = self->length - sources;
    if (count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "none of the chosen channels is in use on shank %d",
                          plait_signal_channel(&self->base.input, first)->shank);
    fields[PLAIT_GROUP_SOURCES] = sources;
    fields[PLAIT_GROUP_COUNT] = count;
    memcpy(&fields[PLAIT_GROUP_RECIPROCAL], &(float){1 / (float)count}, sizeof(float));
    fields[PLAIT_GROUP_START] = (int32_t)plait_round_down(first, PLAIT_STRIP);
    self->longest = (int)plait_max(self->longest, count);
    return PLAIT_OK;
}

/* Builds the lists that common.h describes. Without shanks, all the columns are one group. */
static plait_status make_lists(common *self, const plait_groups *shanks, const bool *among) {
    plait_columns columns = self->base.input.columns;
    self->groups = shanks->count > 1 ? shanks->count : among != NULL;
    self->longest = self->groups ? 0 : columns.spatial;
    self->length = self->groups * PLAIT_GROUP_FIELDS + columns.width;
    self->lists = plait_allocate((size_t)self->length + (size_t)columns.spatial, sizeof(int32_t));
    if (!self->lists)
        return PLAIT_ERROR_MEMORY;
    for (int column = columns.spatial; column < columns.width; column++)
        owners_of(self)[column] = -1;
    for (int shank = 0; shank < shanks->count; shank++)
        for (int i = 0; i < plait_group_size(shanks, shank); i++)
            owners_of(self)[plait_group_columns(shanks, shank)[i]] = shank;
    for (int group = 0; group < self->groups; group++)
        PLAIT_TRY(list_group(self, group, among));
    return PLAIT_OK;
}

static plait_status refuse_lone_columns(const plait_signal *input, const plait_groups *shanks) {
    if (input->columns.spatial == 1)
        return plait_refuse_lone_column(input, 0);
    for (int shank = 0; shank < shanks->count; shank++)
        if (plait_group_size(shanks, shank) == 1)
            return plait_refuse_lone_column(input, *plait_group_columns(shanks, shank));
    return PLAIT_OK;
}

plait_status plait_common_reference_create(plait_reference reference, const plait_signal *input,
                                           plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    common *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->median = reference.median;
    self->cleared = reference.cleared;
    self->base.cost = reference.median ? 20 : 0;
    plait_groups shanks = {0};
    plait_status status = reference.by_shank ? plait_geometry_shanks(input, &shanks) : PLAIT_OK;
    if (status == PLAIT_OK && !reference.allows_isolated)
        status = refuse_lone_columns(input, &shanks);
    if (status == PLAIT_OK)
        status = make_lists(self, &shanks, reference.among);
    self->base.takes_narrow = self->groups == 0 && self->cleared == 0;
    plait_groups_release(&shanks);
    return status;
}
