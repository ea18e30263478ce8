#include "formats/array/sums.h"

typedef void summing(void *data, int64_t rows, int64_t length, bool along);
typedef void differencing(void *data, int64_t rows, int64_t length);

/* NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type */
#define DEFINE_SUMMING(type)                                                                       \
    static void sum_##type(void *data, int64_t rows, int64_t length, bool along) {                 \
        type *values = data;                                                                       \
        for (type *row = values; along && row < values + rows * length; row += length) {           \
            type sum = row[0];                                                                     \
            for (int64_t i = 1; i < length; i++)                                                   \
                row[i] = sum = (type)(sum + row[i]);                                               \
        }                                                                                          \
        for (int64_t i = length; !along && i < rows * length; i++)                                 \
            values[i] = (type)(values[i] + values[i - length]);                                    \
    }

#define DEFINE_DIFFERENCING(type)                                                                  \
    static void subtract_##type(void *data, int64_t rows, int64_t length) {                        \
        for (type *row = data; rows-- > 0; row += length)                                          \
            for (int64_t i = length - 1; i > 0; i--)                                               \
                row[i] = (type)(row[i] - row[i - 1]);                                              \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_SUMMING(uint8_t)
DEFINE_SUMMING(uint16_t)
DEFINE_SUMMING(uint32_t)
DEFINE_SUMMING(uint64_t)
DEFINE_SUMMING(float)
DEFINE_SUMMING(double)
DEFINE_DIFFERENCING(uint8_t)
DEFINE_DIFFERENCING(uint16_t)
DEFINE_DIFFERENCING(uint32_t)
DEFINE_DIFFERENCING(uint64_t)

/* Integers wrap, so their sign does not matter. */
void plait_running_sums(plait_dtype dtype, void *data, int64_t rows, int64_t length, bool along) {
    static summing *const integers[] = {
        [1] = sum_uint8_t, [2] = sum_uint16_t, [4] = sum_uint32_t, [8] = sum_uint64_t};
    summing *sum = dtype == PLAIT_FLOAT32   ? sum_float
                   : dtype == PLAIT_FLOAT64 ? sum_double
                                            : integers[plait_dtype_size(dtype)];
    sum(data, rows, length, along);
}

void plait_take_differences(plait_dtype dtype, void *data, int64_t rows, int64_t length) {
    static differencing *const integers[] = {[1] = subtract_uint8_t,
                                             [2] = subtract_uint16_t,
                                             [4] = subtract_uint32_t,
                                             [8] = subtract_uint64_t};
    integers[plait_dtype_size(dtype)](data, rows, length);
}
