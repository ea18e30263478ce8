/* The public operations: their checks, and the types and shapes of their results. */
#include <plait/operations.h>

#include "array/batched_matmul.h"
#include "array/map.h"
#include "array/reduce.h"
#include "base/integer.h"
#include "base/number.h"
#include "base/options.h"
#include "runtime/array/array.h"
#include "runtime/stream.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

plait_operand plait_operand_array(const char *name, const plait_array *array) {
    return (plait_operand){.name = name, .kind = PLAIT_OPERAND_ARRAY, .as.array = array};
}

plait_operand plait_operand_integer(const char *name, int64_t value) {
    return (plait_operand){.name = name, .kind = PLAIT_OPERAND_INTEGER, .as.integer = value};
}

plait_operand plait_operand_float(const char *name, double value) {
    return (plait_operand){.name = name, .kind = PLAIT_OPERAND_FLOAT, .as.parts = {value, 0}};
}

plait_operand plait_operand_complex(const char *name, double real, double imaginary) {
    return (plait_operand){
        .name = name, .kind = PLAIT_OPERAND_COMPLEX, .as.parts = {real, imaginary}};
}

/* The stream and the result of one call of an operation. */
typedef struct call {
    plait_stream *stream;
    plait_array *out; /* the caller's, or NULL until it is created */
} call;

static plait_status check_device(call *self, const plait_array *array, const char *name) {
    plait_device *device = plait_array_device(array);
    if (!self->stream)
        self->stream = plait_device_stream(device);
    if (self->stream->device == device)
        return PLAIT_OK;
    if (strcmp(device->id, self->stream->device->id) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' is on another device than the work, as %s was opened twice: share "
                          "one handle, or move the array",
                          name, device->id);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' is on %s, and the work on another device, %s",
                      name, device->id, self->stream->device->id);
}

static plait_status begin(call *self, plait_stream *stream, plait_array *out) {
    *self = (call){stream, out};
    if (!out)
        return PLAIT_OK;
    PLAIT_TRY(check_device(self, out, "out"));
    return plait_span_check_writable(out->span, "'out'");
}

/* Fails if `out` overlaps an input, unless `may_coincide` and the two are the same values.
 * Addresses are compared, since memory that was wrapped or imported twice is in two buffers. */
static plait_status check_no_overlap(const plait_array *out, const plait_array *array,
                                     const char *name, bool may_coincide) {
    int64_t gap = 0;
    if (!out || !plait_spans_find_gap(out->span, array->span, &gap))
        return PLAIT_OK;
    int64_t written = (int64_t)plait_array_bytes(out), read = (int64_t)plait_array_bytes(array);
    bool coincide = gap == 0 && written == read && out->span.count == array->span.count;
    if (plait_max(gap, 0) >= plait_min(gap + read, written) || (coincide && may_coincide))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'out' overlaps '%s'", name);
}

static plait_status check_input(call *self, const plait_array *array, const char *name) {
    PLAIT_TRY(check_device(self, array, name));
    return check_no_overlap(self->out, array, name, false);
}

/* Makes the result's array, or checks the shape of the caller's. */
static plait_status prepare_result(call *self, plait_dtype dtype, plait_shape shape) {
    if (!self->out)
        return plait_array_create(self->stream->device, dtype, shape, &self->out);
    if (plait_shape_equal(self->out->shape, shape))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the result has the shape %s, and 'out' has %s",
                      plait_shape_format(shape).text, plait_shape_format(self->out->shape).text);
}

static plait_status end(const call *self, plait_status status, plait_array **out) {
    if (status == PLAIT_OK)
        *out = self->out;
    else if (!*out)
        plait_array_release(self->out);
    return status;
}

static plait_status broadcast_input(const call *self, const plait_array *array, const char *name,
                                    const plait_view *out, plait_view *view) {
    *view = plait_view_of(array);
    if (plait_view_broadcast(view, out))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' has the shape %s, which does not broadcast to %s",
                      name, plait_shape_format(array->shape).text,
                      plait_shape_format(self->out->shape).text);
}

/* Broadcasts `shape` with `other` by NumPy's rules. A mismatch is caught later, view by view. */
static void broadcast_shape(plait_shape *shape, plait_shape other) {
    plait_shape longer = shape->rank > other.rank ? *shape : other;
    plait_shape shorter = shape->rank > other.rank ? other : *shape;
    int64_t *extents = longer.extents + longer.rank - shorter.rank;
    for (int axis = 0; axis < shorter.rank; axis++)
        extents[axis] = extents[axis] == 1 ? shorter.extents[axis] : extents[axis];
    *shape = longer;
}

static plait_status read_axis(int given, int rank, int *axis) {
    if (given < -rank || given >= rank)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array of rank %d has no axis %d", rank, given);
    *axis = given < 0 ? given + rank : given;
    return PLAIT_OK;
}

plait_status plait_array_fill(plait_stream *stream, plait_array *out, double value) {
    PLAIT_REQUIRE(out);
    call self;
    PLAIT_TRY(begin(&self, stream, out));
    plait_view view = plait_view_of(out);
    plait_operand number = plait_operand_float("n", value);
    if (view.dtype == PLAIT_FLOAT16) {
        number.as.parts[0] = plait_float16_to_float(plait_float16_from_double(value));
    } else if (view.dtype == PLAIT_BFLOAT16) {
        number.as.parts[0] = plait_bfloat16_to_float(plait_bfloat16_from_double(value));
    } else if (view.dtype == PLAIT_BOOL) {
        number = plait_operand_integer("n", value != 0);
    } else if (plait_kind_of(view.dtype) == KIND_INTEGER) {
        if (value != floor(value) || value < (double)plait_integer_min(view.dtype) ||
            value >= (double)plait_integer_max(view.dtype) + 1)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s cannot hold %s",
                              plait_dtype_name(view.dtype), plait_format_double(value).text);
        view.dtype = view.dtype == PLAIT_UINT64 ? PLAIT_INT64 : view.dtype;
        number = plait_operand_integer("n", (int64_t)(value < 0x1p63 ? value : value - 0x1p64));
    }
    return plait_map_one(self.stream, view, "n", view, number);
}

plait_status plait_array_convert(plait_stream *stream, plait_array *out, const plait_array *in) {
    PLAIT_REQUIRE(out && in);
    call self;
    plait_view to = plait_view_of(out), from;
    PLAIT_TRY(begin(&self, stream, out));
    PLAIT_TRY(check_input(&self, in, "in"));
    PLAIT_TRY(broadcast_input(&self, in, "in", &to, &from));
    return plait_map_convert(self.stream, to, from);
}

plait_status plait_array_transpose(plait_stream *stream, plait_array **out, const plait_array *in,
                                   const int *axes) {
    PLAIT_REQUIRE(out && in);
    call self;
    PLAIT_TRY(begin(&self, stream, *out));
    PLAIT_TRY(check_input(&self, in, "in"));
    plait_view given = plait_view_of(in), from = given;
    plait_shape shape = in->shape;
    bool taken[PLAIT_MAX_RANK] = {0};
    for (int i = 0, axis; i < shape.rank; i++) {
        PLAIT_TRY(read_axis(axes ? axes[i] : -1 - i, shape.rank, &axis));
        if (taken[axis])
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "axis %d is named twice", axis);
        taken[axis] = true;
        shape.extents[i] = from.extents[i] = given.extents[axis];
        from.strides[i] = given.strides[axis];
    }
    PLAIT_TRY(prepare_result(&self, from.dtype, shape));
    return end(&self, plait_map_convert(self.stream, plait_view_of(self.out), from), out);
}

static plait_status check_operands(const plait_operand *operands, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const plait_operand *operand = &operands[i];
        if (!operand->name || operand->kind < PLAIT_OPERAND_ARRAY ||
            operand->kind > PLAIT_OPERAND_COMPLEX ||
            (operand->kind == PLAIT_OPERAND_ARRAY && !operand->as.array))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "operand %zu lacks a name or a value", i);
        for (size_t other = 0; other < i; other++)
            if (strcmp(operands[other].name, operand->name) == 0)
                return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "two operands are called '%s'",
                                  operand->name);
    }
    return PLAIT_OK;
}

/* Type-checks a parsed formula against its arrays, and queues it as a map. Without an `out`, it
 * creates one of the inferred type and the arrays' broadcast shape. */
static plait_status evaluate(call *self, plait_formula *formula) {
    plait_dtype dtypes[PLAIT_FORMULA_MOST_ARRAYS];
    plait_shape shape = {0};
    for (int i = 0; i < formula->array_count; i++) {
        const plait_array *array = formula->arrays[i]->as.array;
        PLAIT_TRY(check_device(self, array, formula->arrays[i]->name));
        PLAIT_TRY(check_no_overlap(self->out, array, formula->arrays[i]->name, true));
        dtypes[i] = plait_array_dtype(array);
        broadcast_shape(&shape, array->shape);
    }
    if (!self->stream)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "an expression without arrays needs a stream or 'out'");
    plait_dtype given = self->out ? plait_array_dtype(self->out) : PLAIT_DTYPE_NONE;
    PLAIT_TRY(given ? plait_check_number(given) : PLAIT_OK);
    PLAIT_TRY(plait_formula_check(formula, dtypes, given));
    PLAIT_TRY(given ? PLAIT_OK
                    : prepare_result(self, formula->nodes[formula->count - 1].dtype, shape));

    plait_view views[PLAIT_MAP_VIEWS];
    views[0] = plait_view_of(self->out);
    for (int i = 0; i < formula->array_count; i++)
        PLAIT_TRY(broadcast_input(self, formula->arrays[i]->as.array, formula->arrays[i]->name,
                                  views, &views[1 + i]));
    return plait_map(self->stream, formula, views);
}

plait_status plait_array_evaluate(plait_stream *stream, plait_array **out, const char *expression,
                                  const plait_operand *operands, size_t operand_count) {
    PLAIT_REQUIRE(out && expression && (operands || !operand_count));
    call self;
    plait_formula formula;
    PLAIT_TRY(begin(&self, stream, *out));
    PLAIT_TRY(check_operands(operands, operand_count));
    PLAIT_TRY(plait_formula_parse(&formula, expression, operands, operand_count));
    return end(&self, evaluate(&self, &formula), out);
}

static plait_dtype reduced_dtype(plait_reduction reduction, plait_dtype dtype) {
    if (reduction >= PLAIT_REDUCE_ARGMIN)
        return PLAIT_INT64;
    if (reduction >= PLAIT_REDUCE_MIN || plait_kind_of(dtype) >= KIND_REAL)
        return dtype;
    if (reduction == PLAIT_REDUCE_MEAN)
        return PLAIT_FLOAT64;
    return dtype == PLAIT_BOOL || plait_dtype_is_signed(dtype) ? PLAIT_INT64 : PLAIT_UINT64;
}

/* Checks that `length` values of `from` can be reduced into `to`. Extrema need real values and an
 * axis that is not empty; a position needs an integer type that holds the last index; a mean needs
 * a float or complex type; and `to` is complex exactly if `from` is. */
static plait_status check_reduction(plait_reduction reduction, plait_dtype from, plait_dtype to,
                                    int64_t length) {
    PLAIT_TRY(plait_check_number(from));
    PLAIT_TRY(plait_check_number(to));
    bool complex_in = plait_kind_of(from) == KIND_COMPLEX;
    if (reduction >= PLAIT_REDUCE_MIN && (complex_in || length == 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s no least or greatest value",
                          complex_in ? "complex numbers have" : "an empty axis has");
    bool holds =
        reduction >= PLAIT_REDUCE_ARGMIN
            ? plait_kind_of(to) == KIND_INTEGER && (uint64_t)length - 1 <= plait_integer_max(to)
            : complex_in == (plait_kind_of(to) == KIND_COMPLEX) &&
                  (reduction != PLAIT_REDUCE_MEAN || plait_kind_of(to) >= KIND_REAL);
    return holds ? PLAIT_OK
                 : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "%s cannot hold this reduction of %" PRId64 " values of %s",
                              plait_dtype_name(to), length, plait_dtype_name(from));
}

/* Views an array as three axes: those before the reduced one, itself, and those after. A complex
 * value counts as two real ones. */
static plait_view lines_of(const plait_array *array, int64_t before, int64_t length,
                           int64_t after) {
    plait_dtype dtype = plait_array_dtype(array), part = plait_number_type_of(dtype)->part;
    return plait_view_of_span(array->span, part,
                              PLAIT_SHAPE(before, length, part == dtype ? after : 2 * after));
}

plait_status plait_array_reduce(plait_stream *stream, plait_array **out, plait_reduction reduction,
                                const plait_array *in, int axis) {
    PLAIT_REQUIRE(out && in);
    if (reduction < PLAIT_REDUCE_SUM || reduction > PLAIT_REDUCE_ARGMAX)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a reduction", (int)reduction);
    call self;
    PLAIT_TRY(begin(&self, stream, *out));
    PLAIT_TRY(check_input(&self, in, "in"));
    PLAIT_TRY(axis == PLAIT_ALL_AXES ? PLAIT_OK : read_axis(axis, in->shape.rank, &axis));
    plait_shape shape = {0};
    uint64_t sides[3] = {1, 1, 1}; /* unsigned, as they may wrap if the array is empty */
    for (int i = 0; i < in->shape.rank; i++) {
        bool reduced = axis == PLAIT_ALL_AXES || i == axis;
        sides[reduced ? 1 : i < axis ? 0 : 2] *= (uint64_t)in->shape.extents[i];
        if (!reduced || (*out && (*out)->shape.rank == in->shape.rank))
            shape.extents[shape.rank++] = reduced ? 1 : in->shape.extents[i];
    }
    int64_t before = (int64_t)sides[0], length = (int64_t)sides[1], after = (int64_t)sides[2];
    plait_dtype from = plait_array_dtype(in);
    plait_dtype to = *out ? plait_array_dtype(*out) : reduced_dtype(reduction, from);
    PLAIT_TRY(check_reduction(reduction, from, to, length));
    PLAIT_TRY(prepare_result(&self, to, shape));
    plait_dtype work = plait_number_type_of(reduction >= PLAIT_REDUCE_MIN ? from : to)->part;
    return end(&self,
               plait_reduce(self.stream, reduction, lines_of(self.out, before, 1, after),
                            lines_of(in, before, length, after),
                            plait_number_type_of(work)->widened),
               out);
}

/* Checks a factor of a matrix product, gives its view, and broadcasts its leading axes into
 * `stack`. */
static plait_status read_factor(call *self, const plait_array *array, const char *name,
                                bool transposed, plait_view *view, plait_shape *stack) {
    PLAIT_TRY(check_input(self, array, name));
    PLAIT_TRY(plait_check_number(plait_array_dtype(array)));
    if (array->shape.rank < 2)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' has the shape %s, and a matrix needs two axes", name,
                          plait_shape_format(array->shape).text);
    *view = plait_view_of(array);
    if (transposed)
        plait_view_swap(view, view->rank - 1, view->rank - 2);
    plait_shape own = array->shape;
    own.rank -= 2;
    broadcast_shape(stack, own);
    return PLAIT_OK;
}

static bool broadcast_factor(plait_view *factor, plait_shape stack) {
    plait_view whole = {.rank = stack.rank + 2};
    memcpy(whole.extents, stack.extents, (size_t)stack.rank * sizeof *stack.extents);
    memcpy(whole.extents + stack.rank, factor->extents + factor->rank - 2,
           2 * sizeof *stack.extents);
    return plait_view_broadcast(factor, &whole);
}

plait_status plait_array_matmul(plait_stream *stream, plait_array **out, const plait_array *a,
                                const plait_array *b, const plait_array_matmul_options *options) {
    PLAIT_REQUIRE(out && a && b);
    plait_array_matmul_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    call self;
    plait_view left, right;
    plait_shape shape = {0};
    PLAIT_TRY(begin(&self, stream, *out));
    PLAIT_TRY(read_factor(&self, a, "a", chosen.transpose_a, &left, &shape));
    PLAIT_TRY(read_factor(&self, b, "b", chosen.transpose_b, &right, &shape));
    int layers = shape.rank;
    if (!broadcast_factor(&left, shape) || !broadcast_factor(&right, shape) ||
        left.extents[layers + 1] != right.extents[layers])
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT, "cannot multiply %s%s by %s%s", plait_shape_format(a->shape).text,
            chosen.transpose_a ? " transposed" : "", plait_shape_format(b->shape).text,
            chosen.transpose_b ? " transposed" : "");
    shape.extents[shape.rank++] = left.extents[layers];
    shape.extents[shape.rank++] = right.extents[layers + 1];
    plait_dtype own = plait_promote(left.dtype, right.dtype, PLAIT_FLOAT64);
    plait_dtype dtype = *out ? plait_array_dtype(*out) : own;
    if (plait_kind_of(dtype) < plait_kind_of(own))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s cannot hold a product of %s",
                          plait_dtype_name(dtype), plait_dtype_name(own));
    PLAIT_TRY(prepare_result(&self, dtype, shape));
    return end(&self, plait_batched_matmul(self.stream, plait_view_of(self.out), left, right), out);
}
