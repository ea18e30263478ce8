#include "array/map.h"

#include "array/map.plk.in.h"
#include "array/map_vector.h"
#include "base/integer.h"
#include "runtime/buffer.h"
#include "runtime/stream.h"

#include <stdio.h>
#include <string.h>

enum {
    GROUP = 256,
    SIDE = 32, /* of a group's tile, in a transposing map */
    TASK_VALUES = 1 << 15,
    TASK_SQUARE_WIDTH = 64,
    FEW_VALUES = 256,
};

/* The cache key of a map's code: all that it depends on. A tape does no indexing, so has rank 0. */
typedef struct kernel_key {
    uint8_t kind, rank, items, square;
    uint8_t view_count, node_count;
    uint8_t dtypes[PLAIT_MAP_VIEWS];
    uint8_t pointers[PLAIT_MAP_VIEWS]; /* the kernel's pointer for each view */
    plait_node nodes[PLAIT_FORMULA_MOST_NODES];
} kernel_key;

static bool has_own_pointer(const kernel_key *self, int view) {
    return view == 0 || self->pointers[view] != 0;
}

static const char *stored_type(const kernel_key *self, int view) {
    return plait_number_type_of(self->dtypes[view])->stored;
}

/* Emits the struct `Values`, with a field for each input array, and the kernel function `load`,
 * which fills it from each view's index in `at`. For a tape, every index is 0. */
static void write_load(plait_kernel_text *source, const kernel_key *self, const char *parameters) {
    plait_text_append(&source->text, "struct Values {\n    int unused;\n");
    for (int view = 1; view < self->view_count; view++)
        plait_text_format(&source->text, "    %s x%d;\n",
                          self->dtypes[view] == PLAIT_BOOL
                              ? "int"
                              : plait_kernel_text_type(source, self->dtypes[view]),
                          view - 1);
    plait_text_format(&source->text,
                      "};\nValues load(%s, const int at[VIEWS]) {\n    Values values;\n",
                      parameters);
    for (int view = 1; view < self->view_count; view++) {
        char pointer[16], index[16];
        snprintf(pointer, sizeof pointer, "p%d", self->pointers[view]);
        snprintf(index, sizeof index, self->rank ? "at[%d]" : "0 * %d", view);
        plait_term value = plait_kernel_text_load(source, self->dtypes[view], pointer, index);
        plait_text_format(&source->text, "    values.x%d = %s;\n", view - 1, value.name);
    }
    plait_text_append(&source->text, "    return values;\n}\n");
}

static void write_finish(plait_kernel_text *source, const kernel_key *self) {
    plait_formula_write_numbers(source, self->nodes, self->node_count);
    plait_text_format(&source->text,
                      "void finish(%s *out, int at, Values values, Numbers numbers) {\n",
                      stored_type(self, 0));
    plait_term result = plait_formula_write(source, self->nodes, self->node_count);
    plait_kernel_text_store(source, result, self->dtypes[0], "out", "at");
    plait_text_append(&source->text, "}\n");
}

/* Generates an elementwise kernel's source from a kernel_key: its constants, `load`, `finish`, and
 * then the indexing template, or for a tape an entry that handles one value. An input that is
 * updated in place shares the output's pointer. */
static void write_kernel(plait_kernel_text *source, const void *key) {
    static const char for_tape[] = "kernel(1) void run($PARAMETERS, Numbers numbers) {\n"
                                   "    int at[VIEWS];\n"
                                   "    finish(p0, 0, load($ARGUMENTS, at), numbers);\n"
                                   "}\n";
    const kernel_key *self = key;
    plait_text parameters = {0}, arguments = {0};
    for (int view = 0; view < self->view_count; view++) {
        if (!has_own_pointer(self, view))
            continue;
        plait_text_format(&parameters, "%s%s *p%d", view ? ", const " : "", stored_type(self, view),
                          self->pointers[view]);
        plait_text_format(&arguments, "%sp%d", view ? ", " : "", self->pointers[view]);
    }
    plait_text_format(&source->text,
                      "const int GROUP = %d, SIDE = %d, VIEWS = %d, RANK = %d, ITEMS = %d;\n"
                      "const bool SQUARE = %d;\n",
                      GROUP, SIDE, self->view_count, self->rank, self->items, self->square);
    write_load(source, self, plait_text_string(&parameters));
    write_finish(source, self);
    plait_kernel_text_expand(&source->text, self->rank ? map_source : for_tape,
                             (const char *[]){"$PARAMETERS", plait_text_string(&parameters),
                                              "$ARGUMENTS", plait_text_string(&arguments), NULL});
    source->text.failed |= parameters.failed || arguments.failed;
    plait_text_release(&parameters);
    plait_text_release(&arguments);
}

static void start_key(kernel_key *self, const plait_formula *formula, const plait_view *views) {
    memset(self, 0, offsetof(kernel_key, nodes));
    self->kind = PLAIT_GENERATOR_MAP;
    self->view_count = (uint8_t)(1 + formula->array_count);
    self->node_count = (uint8_t)formula->count;
    memcpy(self->nodes, formula->nodes, (size_t)formula->count * sizeof *self->nodes);
    for (uint8_t view = 0, pointers = 0; view < self->view_count; view++) {
        // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Branch): there is a view for each array
        bool in_place = views[view].buffer && views[view].buffer == views[0].buffer &&
                        views[view].offset == views[0].offset;
        self->dtypes[view] = (uint8_t)views[view].dtype;
        self->pointers[view] = view == 0 || in_place ? 0 : ++pointers;
    }
}

static plait_status build(plait_device *device, const kernel_key *self, void **code) {
    size_t bytes = offsetof(kernel_key, nodes) + self->node_count * sizeof *self->nodes;
    return plait_kernel_text_build(device, write_kernel, self, bytes, code);
}

static void move_before_last(plait_view *views, int count, int axis) {
    for (int i = 0; i < count; i++)
        plait_view_swap(&views[i], axis, views[i].rank - 2);
}

/* Detects a transposing map, in which an input is contiguous along another axis than the last. If
 * so, moves that axis next to the last, so that square tiles suit both, and returns true. */
static bool find_transposition(plait_view *views, int count) {
    int last = views[0].rank - 1;
    for (int i = 1; i < count; i++)
        for (int axis = 0; axis < last; axis++)
            if (views[i].strides[axis] == 1 && views[i].strides[last] > 1) {
                move_before_last(views, count, axis);
                return true;
            }
    return false;
}

/* A CPU task works on the last two axes. If they hold few values, moves a longer axis among
 * them. */
static void enlarge_patches(plait_view *views, int count) {
    const int64_t *extents = views[0].extents;
    int last = views[0].rank - 1;
    for (int axis = 0; axis < last - 1; axis++)
        if (extents[last] * extents[last - 1] < FEW_VALUES && extents[axis] > extents[last - 1])
            move_before_last(views, count, axis);
}

/* Runs a map on the CPU with the tape interpreter. The last two axes are cut into patches of at
 * most TASK_VALUES values, narrow ones if the map transposes, and each patch is a task. */
static plait_status run_tape(plait_stream *stream, const kernel_key *self,
                             const plait_formula *formula, plait_view *views) {
    void *tape = NULL;
    PLAIT_TRY(build(stream->device, self, &tape));
    bool square = find_transposition(views, self->view_count);
    enlarge_patches(views, self->view_count);
    plait_map_job job = {.tape = tape, .numbers = formula->numbers};
    for (int view = 0; view < self->view_count; view++)
        if (has_own_pointer(self, view))
            job.views[job.view_count++] = &views[view];
    int last = views[0].rank - 1;
    int64_t columns = views[0].extents[last], rows = last > 0 ? views[0].extents[last - 1] : 1;
    job.width = plait_min(columns, square ? TASK_SQUARE_WIDTH : TASK_VALUES);
    job.height = plait_min(rows, TASK_VALUES / job.width);
    int64_t tasks = plait_divide_up(columns, job.width) * plait_divide_up(rows, job.height) *
                    (plait_view_count(views) / columns / rows);
    return plait_stream_for_each(
        stream, tasks, PLAIT_VECTOR_PICK(plait_map_patch, stream->device->facts.isa), &job);
}

/* Queues a map's kernel on views that it can index. `walk` is its struct argument for indexing: the
 * count of values, the extents, and then each view's strides. */
static plait_status launch(plait_stream *stream, plait_kernel *kernel, const kernel_key *self,
                           const plait_formula *formula, const plait_view *views) {
    int32_t walk[1 + (1 + PLAIT_MAP_VIEWS) * PLAIT_VIEW_RANK], *end = walk;
    plait_argument arguments[PLAIT_MAP_VIEWS + 2], *next = arguments;
    int64_t count = plait_view_count(views), width = views[0].extents[self->rank - 1];
    *end++ = (int32_t)count;
    for (int axis = 0; axis < self->rank; axis++)
        *end++ = (int32_t)views[0].extents[axis];
    for (int view = 0; view < self->view_count; view++) {
        for (int axis = 0; axis < self->rank; axis++)
            *end++ = (int32_t)views[view].strides[axis];
        if (has_own_pointer(self, view))
            *next++ = plait_argument_bits(plait_view_span(&views[view]));
    }
    *next++ = plait_argument_struct(walk, (size_t)(end - walk) * sizeof *walk);
    *next++ = plait_argument_struct(formula->numbers, formula->number_bytes);
    int64_t groups = self->square
                         ? plait_divide_up(width, SIDE) * plait_divide_up(count / width, SIDE)
                         : plait_divide_up(count, (int64_t)GROUP * self->items);
    return plait_kernel_launch(kernel, stream, (plait_grid){groups, 1, 1}, arguments,
                               (size_t)(next - arguments));
}

/* If a view is too large for a kernel to index, returns the axis that spans the most memory;
 * otherwise -1. */
static int axis_to_halve(const plait_view *views, int count) {
    for (const plait_view *view = views; view < views + count; view++) {
        if (plait_view_fits_kernel(view))
            continue;
        int longest = 0;
        for (int axis = 1; axis < view->rank; axis++)
            if ((view->extents[axis] - 1) * view->strides[axis] >
                (view->extents[longest] - 1) * view->strides[longest])
                longest = axis;
        return longest;
    }
    return -1;
}

/* Launches a map, halving all its views along one axis until a kernel can index each part. */
static plait_status launch_parts(plait_stream *stream, plait_kernel *kernel, const kernel_key *self,
                                 const plait_formula *formula, const plait_view *views) {
    int axis = axis_to_halve(views, self->view_count);
    if (axis < 0)
        return launch(stream, kernel, self, formula, views);
    int64_t extent = views[0].extents[axis], ends[] = {0, extent / 2, extent};
    for (int half = 0; half < 2; half++) {
        plait_view parts[PLAIT_MAP_VIEWS];
        memcpy(parts, views, self->view_count * sizeof *views);
        for (int view = 0; view < self->view_count; view++)
            plait_view_slice(&parts[view], axis, ends[half], ends[half + 1] - ends[half]);
        PLAIT_TRY(launch_parts(stream, kernel, self, formula, parts));
    }
    return PLAIT_OK;
}

static plait_status run_kernel(plait_stream *stream, kernel_key *self, const plait_formula *formula,
                               plait_view *views) {
    size_t loaded_bytes = 0;
    for (int view = 1; view < self->view_count; view++)
        loaded_bytes += plait_dtype_size(views[view].dtype);
    self->rank = (uint8_t)views[0].rank;
    self->square =
        views[0].extents[self->rank - 1] >= SIDE / 2 && find_transposition(views, self->view_count);
    self->items = self->square || loaded_bytes > 4 ? SIDE * SIDE / GROUP : 8;
    void *kernel = NULL;
    PLAIT_TRY(build(stream->device, self, &kernel));
    return launch_parts(stream, kernel, self, formula, views);
}

plait_status plait_map(plait_stream *stream, const plait_formula *formula, plait_view *views) {
    if (plait_view_count(views) == 0)
        return PLAIT_OK;
    kernel_key self;
    start_key(&self, formula, views);
    plait_views_merge(views, self.view_count);
    return plait_device_is_cpu(stream->device) ? run_tape(stream, &self, formula, views)
                                               : run_kernel(stream, &self, formula, views);
}

/* Parses and checks a formula of one array. Afterwards `formula->arrays` dangles; only
 * `array_count` may be used. */
static plait_status read_formula(plait_formula *formula, const char *expression,
                                 const plait_view *views, plait_operand number) {
    const plait_operand operands[] = {plait_operand_array("x", NULL), number};
    PLAIT_TRY(plait_check_number(views[0].dtype));
    PLAIT_TRY(plait_formula_parse(formula, expression, operands, number.name ? 2 : 1));
    return plait_formula_check(formula, &views[1].dtype, views[0].dtype);
}

plait_status plait_map_one(plait_stream *stream, plait_view to, const char *expression,
                           plait_view from, plait_operand number) {
    plait_formula formula;
    plait_view views[] = {to, from};
    PLAIT_TRY(read_formula(&formula, expression, views, number));
    return plait_map(stream, &formula, views);
}

plait_status plait_map_convert(plait_stream *stream, plait_view to, plait_view from) {
    static const plait_dtype by_size[] = {
        [1] = PLAIT_UINT8, [2] = PLAIT_UINT16, [4] = PLAIT_UINT32, [8] = PLAIT_UINT64};
    if (to.dtype == from.dtype) {
        int64_t widest = stream->device->facts.target == PLAIT_TARGET_WEBGPU ? 4 : 8;
        plait_dtype part = by_size[plait_min((int64_t)plait_dtype_alignment(to.dtype), widest)];
        plait_view_split(&to, part);
        plait_view_split(&from, part);
    }
    return plait_map_one(stream, to, "x", from, (plait_operand){0});
}

plait_status plait_map_find_conversion(plait_device *device, plait_dtype to, plait_dtype from,
                                       const plait_tape **tape) {
    plait_formula formula;
    plait_view views[] = {{.dtype = to}, {.dtype = from}};
    PLAIT_TRY(read_formula(&formula, "x", views, (plait_operand){0}));
    kernel_key self;
    start_key(&self, &formula, views);
    void *code = NULL;
    PLAIT_TRY(build(device, &self, &code));
    *tape = code;
    return PLAIT_OK;
}
