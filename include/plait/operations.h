/* Operations on arrays, for every target. docs/runtime/operations.md has the details.
 *
 * Each call queues its work on `stream`, or on the default stream if that is NULL. The arrays and
 * the stream belong to one device. The first call of a kind on a GPU blocks to compile a kernel.
 *
 * Where a call takes `plait_array **out`, it writes to `*out` and converts to that array's type. If
 * `*out` is NULL, it first makes an array of the result's own type and shape, which the caller then
 * releases. A failure leaves `*out` as it was. `out` overlaps no input, but an expression may write
 * to one of its own operands.
 *
 * Arithmetic is in bool, integers of 8 to 64 bits, float16, bfloat16, float32, float64 and complex
 * numbers. WebGPU has no type with 64-bit parts: computing in one is PLAIT_ERROR_UNSUPPORTED.
 *
 * With or without a pin, results have the same bytes on every device that has `same_bytes`, maths
 * functions and NaNs included. There are two exceptions. WebGPU and some OpenCL devices take a
 * subnormal float32 for zero. And a matrix product promises only what matmul.h does. */
#ifndef PLAIT_OPERATIONS_H
#define PLAIT_OPERATIONS_H

#include <plait/array.h>

/* Sets every value. An array of integers must be able to hold `value` exactly. */
PLAIT_API plait_status plait_array_fill(plait_stream *stream, plait_array *out, double value);

/* Broadcasts `in` to the shape of `out`, and converts it. Floats round to nearest even. They become
 * integers by truncating and clamping, and a NaN becomes 0. Integers wrap. A complex number loses
 * its imaginary part. Between arrays of one type, which may be any, the bytes are copied. */
PLAIT_API plait_status plait_array_convert(plait_stream *stream, plait_array *out,
                                           const plait_array *in);

/* Axis i of the result is axis `axes[i]` of `in`. There is one for each of its axes, and negative
 * ones count from the end. NULL reverses them. */
PLAIT_API plait_status plait_array_transpose(plait_stream *stream, plait_array **out,
                                             const plait_array *in, const int *axes);

typedef enum plait_operand_kind {
    PLAIT_OPERAND_ARRAY = 1,
    PLAIT_OPERAND_INTEGER = 2,
    PLAIT_OPERAND_FLOAT = 3,
    PLAIT_OPERAND_COMPLEX = 4,
} plait_operand_kind;

/* What a name in an expression stands for. Make it with the functions below. */
typedef struct plait_operand {
    const char *name;
    plait_operand_kind kind;
    union {
        const plait_array *array;
        int64_t integer;
        double parts[2]; /* real and imaginary */
    } as;
} plait_operand;

PLAIT_API plait_operand plait_operand_array(const char *name, const plait_array *array);

/* Numbers behave as Python's do in NumPy: arithmetic among them has 64 bits, and its result takes
 * the type of the array that it is combined with. */
PLAIT_API plait_operand plait_operand_integer(const char *name, int64_t value);
PLAIT_API plait_operand plait_operand_float(const char *name, double value);
PLAIT_API plait_operand plait_operand_complex(const char *name, double real, double imaginary);

/* Computes an expression such as "a * x + tanh(y)" for each element, in one pass, with NumPy's
 * syntax, types and broadcasting. It may use up to 7 arrays. A fault in it is PLAIT_ERROR_ARGUMENT,
 * with a message that starts "column N: ". */
PLAIT_API plait_status plait_array_evaluate(plait_stream *stream, plait_array **out,
                                            const char *expression, const plait_operand *operands,
                                            size_t operand_count);

typedef enum plait_reduction {
    PLAIT_REDUCE_SUM = 1,
    PLAIT_REDUCE_MEAN = 2,
    PLAIT_REDUCE_MIN = 3,
    PLAIT_REDUCE_MAX = 4,
    PLAIT_REDUCE_ARGMIN = 5, /* the first position of the least value */
    PLAIT_REDUCE_ARGMAX = 6,
} plait_reduction;

enum {
    PLAIT_ALL_AXES = INT32_MIN /* take the values as one row */
};

/* Reduces along an axis, which counts from the end if it is negative. `out` has the shape of `in`
 * without that axis, or with 1 in its place. A NaN is both the least and the greatest value.
 *
 * Sums and means are computed in the type of `out`, widened to 32 bits. By default that is the type
 * of `in`, but a sum of integers has 64 bits, their mean is float64, and a position is int64. */
PLAIT_API plait_status plait_array_reduce(plait_stream *stream, plait_array **out,
                                          plait_reduction reduction, const plait_array *in,
                                          int axis);

typedef struct plait_array_matmul_options {
    size_t size;
    bool transpose_a, transpose_b; /* swap the factor's last two axes */
} plait_array_matmul_options;

#define PLAIT_ARRAY_MATMUL_OPTIONS(...) PLAIT_SIZED(plait_array_matmul_options, __VA_ARGS__)

/* Multiplies the matrices in the last two axes of `a` and `b`, and broadcasts the axes before them.
 * It computes in the type of `out`, widened to 32 bits. `options` may be NULL. */
PLAIT_API plait_status plait_array_matmul(plait_stream *stream, plait_array **out,
                                          const plait_array *a, const plait_array *b,
                                          const plait_array_matmul_options *options);

#endif
