/* The routines of a tape's steps. */
#include "array/tape.h"

#include "array/autovector.h"
#include "base/integer.h"

#include <tgmath.h>

// NOLINTBEGIN: types cannot be put in brackets, and only a float can differ from itself.
/* Each list calls X(operation, type of `a`, type of `b` and `c`, type of the result, result). */

#define SELECTION(X, T) X(SELECT, INT32, T, T, (a ? b : c))

/* Operations that do not depend on signedness, and so serve every type of the same size. */
#define BITS(X, T)                                                                                 \
    X(ADD, T, T, T, (a + b))                                                                       \
    X(SUBTRACT, T, T, T, (a - b))                                                                  \
    X(MULTIPLY, T, T, T, (a * b))                                                                  \
    X(NEGATE, T, T, T, (0 - a))                                                                    \
    X(BIT_AND, T, T, T, (a & b))                                                                   \
    X(BIT_OR, T, T, T, (a | b))                                                                    \
    X(BIT_XOR, T, T, T, (a ^ b))                                                                   \
    X(BIT_NOT, T, T, T, (~a))                                                                      \
    X(EQUAL, T, T, INT32, (a == b))                                                                \
    X(NOT_EQUAL, T, T, INT32, (a != b))                                                            \
    X(SHIFT_LEFT, T, UINT32, T, (a << b % (8 * sizeof a)))                                         \
    X(CONVERT, T, T, T, (a))                                                                       \
    SELECTION(X, T)

#define ORDERED(X, T)                                                                              \
    X(LESS, T, T, INT32, (a < b))                                                                  \
    X(LESS_EQUAL, T, T, INT32, (a <= b))                                                           \
    X(MIN, T, T, T, (((a < b) | (b != b)) ? a : b))                                                \
    X(MAX, T, T, T, (((a > b) | (b != b)) ? a : b))

#define WHOLE(X, T, UNDEFINED)                                                                     \
    ORDERED(X, T)                                                                                  \
    X(DIVIDE, T, T, T, (UNDEFINED ? a : a / b))                                                    \
    X(REMAINDER, T, T, T, (UNDEFINED ? 0 : a % b))                                                 \
    X(SHIFT_RIGHT, T, UINT32, T, (a >> b % (8 * sizeof a)))                                        \
    X(CONVERT, T, T, FLOAT32, (a))                                                                 \
    X(CONVERT, T, T, FLOAT64, (a))                                                                 \
    X(CONVERT, FLOAT32, FLOAT32, T, (a))                                                           \
    X(CONVERT, FLOAT64, FLOAT64, T, (a))

#define REAL(X, T, OTHER)                                                                          \
    ORDERED(X, T)                                                                                  \
    X(ADD, T, T, T, (a + b))                                                                       \
    X(SUBTRACT, T, T, T, (a - b))                                                                  \
    X(MULTIPLY, T, T, T, (a * b))                                                                  \
    X(DIVIDE, T, T, T, (a / b))                                                                    \
    X(NEGATE, T, T, T, (-a))                                                                       \
    X(EQUAL, T, T, INT32, (a == b))                                                                \
    X(NOT_EQUAL, T, T, INT32, (a != b))                                                            \
    X(FMA, T, T, T, fma(a, b, c))                                                                  \
    X(ABS, T, T, T, fabs(a))                                                                       \
    X(FLOOR, T, T, T, floor(a))                                                                    \
    X(CEIL, T, T, T, ceil(a))                                                                      \
    X(RINT, T, T, T, rint(a))                                                                      \
    X(TRUNC, T, T, T, trunc(a))                                                                    \
    X(SQRT, T, T, T, sqrt(a))                                                                      \
    X(CONVERT, T, T, OTHER, (a))

#define NARROW(X, SIGNED, UNSIGNED)                                                                \
    X(CONVERT, SIGNED, SIGNED, UINT32, (a))                                                        \
    X(CONVERT, UNSIGNED, UNSIGNED, UINT32, (a))                                                    \
    X(CONVERT, UINT32, UINT32, UNSIGNED, (a))                                                      \
    X(CONVERT, UNSIGNED, UNSIGNED, UNSIGNED, (a))

#define ROUTINES(X)                                                                                \
    BITS(X, UINT32)                                                                                \
    BITS(X, UINT64)                                                                                \
    WHOLE(X, INT32, (b == 0 || (b == -1 && a == INT32_MIN)))                                       \
    WHOLE(X, INT64, (b == 0 || (b == -1 && a == INT64_MIN)))                                       \
    WHOLE(X, UINT32, (b == 0))                                                                     \
    WHOLE(X, UINT64, (b == 0))                                                                     \
    REAL(X, FLOAT32, FLOAT64)                                                                      \
    REAL(X, FLOAT64, FLOAT32)                                                                      \
    NARROW(X, INT8, UINT8)                                                                         \
    NARROW(X, INT16, UINT16)                                                                       \
    X(CONVERT, INT32, INT32, UINT64, (a))                                                          \
    X(CONVERT, UINT32, UINT32, UINT64, (a))                                                        \
    X(CONVERT, UINT64, UINT64, UINT32, (a))                                                        \
    X(NOT, INT32, INT32, INT32, (a ^ 1))

#define DEFINE(operation, A, B, TO, value)                                                         \
    static void operation##_##A##_##B##_##TO(const plait_tape_step *step, char *const *slots,      \
                                             int strips) {                                         \
        const A *of_a = (const void *)slots[step->operands[0]];                                    \
        const B *of_b = (const void *)slots[step->operands[1]];                                    \
        const B *of_c = (const void *)slots[step->operands[2]];                                    \
        const ptrdiff_t a_step = step->strides[0], b_step = step->strides[1],                      \
                        c_step = step->strides[2];                                                 \
        for (TO *to = (void *)slots[step->result]; strips > 0; strips--) {                         \
            PLAIT_INDEPENDENT                                                                      \
            for (int i = 0; i < PLAIT_TAPE_STRIP; i++) {                                           \
                __attribute__((unused)) const A a = of_a[i];                                       \
                __attribute__((unused)) const B b = of_b[i], c = of_c[i];                          \
                to[i] = (TO)(value);                                                               \
            }                                                                                      \
            to += PLAIT_TAPE_STRIP, of_a += a_step, of_b += b_step, of_c += c_step;                \
        }                                                                                          \
    }

#define ROW(operation, A, B, TO, value)                                                            \
    {OP_##operation, PLAIT_##B, PLAIT_##TO, operation##_##A##_##B##_##TO},

#pragma GCC diagnostic ignored "-Wtautological-compare"
ROUTINES(DEFINE)
// NOLINTEND

static const struct {
    plk_operation operation;
    plait_dtype from, to;
    plait_tape_routine *routine;
} routines[] = {ROUTINES(ROW)};

static plait_tape_routine *find(plk_operation operation, plait_dtype from, plait_dtype to) {
    for (size_t i = 0; i < PLAIT_COUNT(routines); i++)
        if (routines[i].operation == operation && routines[i].from == from && routines[i].to == to)
            return routines[i].routine;
    return NULL;
}

static plait_dtype bits_of(plait_dtype dtype) {
    static const plait_dtype by_size[] = {
        [1] = PLAIT_UINT8, [2] = PLAIT_UINT16, [4] = PLAIT_UINT32, [8] = PLAIT_UINT64};
    return by_size[plait_dtype_size(dtype)];
}

/* Rewrites a step in terms of the operations that have routines: a > b becomes b < a, and so on. */
static void simplify(plait_tape_step *step) {
    plk_operation operation = step->operation;
    if (operation == OP_CONVERT && step->from == step->to)
        step->from = step->to = bits_of(step->to);
    if (operation == OP_AND || operation == OP_OR)
        step->operation = operation == OP_AND ? OP_BIT_AND : OP_BIT_OR;
    if (operation != OP_GREATER && operation != OP_GREATER_EQUAL)
        return;
    const plait_tape_step was = *step;
    step->operation = operation == OP_GREATER ? OP_LESS : OP_LESS_EQUAL;
    for (int i = 0; i < 2; i++) {
        step->operands[i] = was.operands[1 - i];
        step->strides[i] = was.strides[1 - i];
    }
}

void PLAIT_VECTOR_NAME(plait_tape_bind)(void *context, int64_t index) {
    plait_tape_step *step = &((plait_tape *)context)->steps[index];
    simplify(step);
    for (int i = 0; i < 4 && !step->routine; i++)
        step->routine = find(step->operation, i & 2 ? bits_of(step->from) : step->from,
                             i & 1 ? bits_of(step->to) : step->to);
}
