#include "dsp/reference/local.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/reference/local.plk.h"
#include "dsp/sparse/sparse.h"

static plait_status check_annuli(plait_operator *base, plait_reference reference,
                                 const plait_groups *annuli, int empty_size) {
    for (int column = 0; column < annuli->count; column++) {
        if (plait_group_size(annuli, column) > empty_size)
            continue;
        if (!reference.allows_isolated)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "'%s' has no neighbour to be referenced to: take in more channels, "
                              "or drop it first",
                              plait_signal_channel(&base->input, column)->name);
        base->warning = "some channels have no neighbour, and are left as they are";
    }
    return PLAIT_OK;
}

static double share(const plait_signal *signal, int centre, int column, bool by_inverse_distance) {
    if (column == centre)
        return 0;
    return by_inverse_distance ? 1 / plait_geometry_distance(signal, centre, column) : 1;
}

static void weigh(plait_sparse *self, int centre, bool by_inverse_distance) {
    const plait_signal *signal = &self->base.input;
    const int *columns = plait_group_columns(&self->terms, centre);
    int size = plait_group_size(&self->terms, centre);
    double total = 0;
    for (int i = 0; i < size; i++)
        total += share(signal, centre, columns[i], by_inverse_distance);
    for (int i = 0; i < size; i++) {
        double part = share(signal, centre, columns[i], by_inverse_distance);
        plait_sparse_weights(self, centre)[i] =
            columns[i] == centre ? 1 : plait_signal_round(-part / total);
    }
}

plait_status plait_local_mean_create(plait_reference reference, plait_annulus annulus,
                                     bool by_inverse_distance, const plait_signal *input,
                                     plait_operator **created) {
    plait_sparse *self = plait_operator_allocate(sizeof *self, &plait_sparse_type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->cleared = reference.cleared;
    annulus.with_centre = true;
    PLAIT_TRY(plait_sparse_set_annuli(self, annulus));
    for (int column = 0; column < self->terms.count; column++)
        weigh(self, column, by_inverse_distance);
    return check_annuli(&self->base, reference, &self->terms, 1);
}

typedef struct local_median {
    plait_operator base;
    plait_groups annuli;
    int longest, item_frames, cleared;
    plait_routine routine;
    plait_buffer *members;
} local_median;

static int64_t member_count(const local_median *self) {
    return (int64_t)(self->longest + 1) * self->base.input.columns.width;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    demand.bytes += member_count((const local_median *)base) * (int64_t)sizeof(int32_t);
    return plait_operator_demand(base, demand);
}

/* Uploads the table of each column's neighbours: row 0 has their count, and the rows below list
 * them. A column with a count of 0 is left as it is. */
static plait_status upload_members(local_median *self, plait_stream *stream) {
    int64_t width = self->base.input.columns.width;
    int32_t *members = plait_allocate((size_t)member_count(self), sizeof *members);
    if (!members)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < self->annuli.count; column++) {
        members[column] = plait_group_size(&self->annuli, column);
        for (int i = 0; i < members[column]; i++)
            members[(i + 1) * width + column] = plait_group_columns(&self->annuli, column)[i];
    }
    /* A column that is its own median becomes zero. */
    for (int column = self->annuli.count; column < self->annuli.count + self->cleared; column++) {
        members[column] = 1;
        members[width + column] = column;
    }
    plait_status status =
        plait_upload(stream, PLAIT_INT32, members, member_count(self), &self->members);
    plait_free(members);
    return status;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    local_median *self = (local_median *)base;
    plait_device *device = plait_stream_device(stream);
    int half = self->longest / 2;
    self->item_frames = half <= 8 ? 4 : 1; /* as many as fit in registers */
    plait_constant constants[] = {{"HALF", half}, {"FRAMES", self->item_frames}};
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_subtract_local_median, plait_routine_isa(device)),
        .text = local_source,
        .file_name = "local.plk",
        .kernel_name = "subtract_local_median",
        .constants = constants,
        .constant_count = PLAIT_COUNT(constants),
    };
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    return upload_members(self, stream);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    local_median *self = (local_median *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    int64_t count = plait_frames_count(input);
    plait_local_params params = {.frames = (int32_t)count,
                                 .width = input.columns.width,
                                 .pitch = input.columns.pitch,
                                 .longest = self->longest};
    plait_routine_call call = {
        .spans = {plait_frames_span(input), plait_frames_span(*frames),
                  plait_buffer_span(self->members)},
        .params = &params,
        .params_size = sizeof params,
        .items = plait_divide_up(count, self->item_frames) * params.width,
        .tasks = plait_divide_up(count, PLAIT_LOCAL_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    local_median *self = (local_median *)base;
    plait_groups_release(&self->annuli);
    plait_buffer_release(self->members);
}

plait_status plait_local_median_create(plait_reference reference, plait_annulus annulus,
                                       const plait_signal *input, plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    local_median *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.out_of_place = true;
    self->cleared = reference.cleared;
    PLAIT_TRY(plait_geometry_annuli(input, annulus, &self->annuli));
    self->longest = (int)plait_max(self->annuli.longest, 2);
    self->base.cost = 10 * (int64_t)self->longest;
    if (self->longest > PLAIT_LOCAL_LONGEST)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "a ring holds %d channels, and the limit for a median is %d",
                          self->longest, PLAIT_LOCAL_LONGEST);
    return check_annuli(&self->base, reference, &self->annuli, 0);
}
