#include "support/arrays.h"

#include "base/error.h"

#include <stdlib.h>

plait_array *make_ramp(plait_device *device, plait_shape shape) {
    int64_t count = plait_shape_count(shape);
    int32_t *values = calloc((size_t)count + 1, sizeof *values);
    for (int32_t i = 0; values && i < count; i++)
        values[i] = i;
    plait_array *array = NULL;
    assert_ok(plait_array_create_from(device, PLAIT_INT32, shape, values, &array));
    free(values);
    return array;
}

bool holds_ramp(const plait_array *array, int32_t first) {
    int32_t *values = calloc((size_t)plait_array_count(array) + 1, sizeof *values);
    bool holds = values && plait_array_read(array, values, plait_array_bytes(array)) == PLAIT_OK;
    for (int32_t i = 0; holds && i < plait_array_count(array); i++)
        holds = values[i] == first + i;
    free(values);
    return holds;
}

plait_status stir(plait_stream *stream, plait_span span, int32_t amount) {
    static const char source[] = "kernel(32) void stir(int *x, int n, int amount) {"
                                 "    int i = global_id(0);"
                                 "    if (i < n) x[i] = 3 * x[i] + amount;"
                                 "}";
    plait_kernel *kernel = NULL;
    PLAIT_TRY(plait_device_kernel(plait_stream_device(stream), source, "stir", NULL, &kernel));
    int64_t count = span.count * (int64_t)plait_dtype_size(plait_buffer_dtype(span.buffer)) / 4;
    plait_argument arguments[] = {plait_argument_bits(span), plait_argument_integer(count),
                                  plait_argument_integer(amount)};
    return plait_kernel_launch(kernel, stream, plait_kernel_cover(kernel, count, 1, 1), arguments,
                               3);
}

plait_target target_of(void **state) {
    return plait_device_describe(((test_device *)*state)->device)->target;
}
