#include "arrays.h"

#include "array/types.h"
#include "runtime/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool runs(const test_device *on, bool usual) {
    bool slow = strstr(on->device->facts.compiler, "PoCL");
    return (usual && !slow) || plait_device_describe(on->device)->target == PLAIT_TARGET_CPU ||
           getenv("PLAIT_TEST_THOROUGH");
}

void need(const test_device *on, bool usual) {
    if (!runs(on, usual))
        skip();
}

bool computes_in(const test_device *on, plait_dtype dtype) {
    return plait_device_describe(on->device)->target != PLAIT_TARGET_WEBGPU ||
           plait_dtype_size(plait_number_type_of(dtype)->part) < 8;
}

typedef union scalar {
    uint64_t whole;
    float single;
    double wide;
    plait_float16 half;
    plait_bfloat16 brain;
} scalar;

static void put_part(plait_dtype dtype, void *to, long double value) {
    scalar as;
    if (dtype == PLAIT_FLOAT32)
        as.single = (float)value;
    else if (dtype == PLAIT_FLOAT64)
        as.wide = (double)value;
    else if (dtype == PLAIT_FLOAT16)
        as.half = plait_float16_from_double((double)value);
    else if (dtype == PLAIT_BFLOAT16)
        as.brain = plait_bfloat16_from_double((double)value);
    else
        as.whole = value < 0 ? 0 - (uint64_t)-value : (uint64_t)value;
    memcpy(to, &as, plait_dtype_size(dtype));
}

static long double get_part(plait_dtype dtype, const void *from) {
    scalar as = {0};
    memcpy(&as, from, plait_dtype_size(dtype));
    if (dtype == PLAIT_FLOAT32 || dtype == PLAIT_FLOAT64)
        return dtype == PLAIT_FLOAT32 ? as.single : as.wide;
    if (plait_dtype_is_float(dtype))
        return dtype == PLAIT_FLOAT16 ? plait_float16_to_float(as.half)
                                      : plait_bfloat16_to_float(as.brain);
    long double range = ldexpl(1, 8 * (int)plait_dtype_size(dtype));
    return as.whole - (plait_dtype_is_signed(dtype) && as.whole >= range / 2 ? range : 0);
}

static void put(plait_dtype dtype, char *to, number value) {
    plait_dtype part = plait_number_type_of(dtype)->part;
    put_part(part, to, dtype == PLAIT_BOOL ? value != 0 : creall(value));
    if (part != dtype)
        put_part(part, to + plait_dtype_size(part), cimagl(value));
}

static number get(plait_dtype dtype, const char *from) {
    plait_dtype part = plait_number_type_of(dtype)->part;
    union {
        long double parts[2];
        number whole;
    } as = {
        {get_part(part, from), part == dtype ? 0 : get_part(part, from + plait_dtype_size(part))}};
    return as.whole;
}

number nearest(plait_dtype dtype, number value) {
    char bytes[16];
    put(dtype, bytes, value);
    return get(dtype, bytes);
}

plait_array *make_array(plait_device *device, plait_dtype dtype, plait_shape shape,
                        const number *values) {
    size_t count = (size_t)plait_shape_count(shape), size = plait_dtype_size(dtype);
    char *bytes = malloc(count * size + 1);
    for (size_t i = 0; i < count; i++)
        put(dtype, bytes + i * size, values[i]);
    plait_array *array = NULL;
    assert_ok(plait_array_create_from(device, dtype, shape, bytes, &array));
    free(bytes);
    return array;
}

plait_array *make_random(plait_device *device, plait_dtype dtype, plait_shape shape, double limit,
                         bool whole, uint64_t seed) {
    int64_t count = plait_shape_count(shape);
    number *values = malloc((size_t)(count + 1) * sizeof *values);
    for (int64_t i = 0; i < count; i++) {
        double re = limit * (random_float(&seed) + 0x1p-25 * random_float(&seed));
        double im = limit * random_float(&seed);
        values[i] = dtype == PLAIT_BOOL ? re > 0 : whole ? rint(re) + rint(im) * I : re + im * I;
    }
    plait_array *array = make_array(device, dtype, shape, values);
    free(values);
    return array;
}

static char *read_bytes(const plait_array *array) {
    char *bytes = malloc(plait_array_bytes(array) + 1);
    assert_ok(plait_array_read(array, bytes, plait_array_bytes(array)));
    return bytes;
}

plait_array *make_poisoned(plait_device *device, plait_dtype dtype, plait_shape shape) {
    size_t size = (size_t)plait_shape_count(shape) * plait_dtype_size(dtype);
    void *bytes = memset(malloc(size + 1), 0x55, size);
    plait_array *array = NULL;
    assert_ok(plait_array_create_from(device, dtype, shape, bytes, &array));
    free(bytes);
    return array;
}

plait_array *on_cpu(const plait_array *array) {
    char *bytes = read_bytes(array);
    plait_array *copy = NULL;
    assert_ok(plait_array_create_from(NULL, plait_array_dtype(array), plait_array_shape(array),
                                      bytes, &copy));
    free(bytes);
    return copy;
}

number *read_numbers(const plait_array *array) {
    plait_dtype dtype = plait_array_dtype(array);
    size_t count = (size_t)plait_array_count(array);
    char *bytes = read_bytes(array);
    number *values = malloc((count + 1) * sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = get(dtype, bytes + i * plait_dtype_size(dtype));
    free(bytes);
    return values;
}

static bool is_same(long double a, long double b) {
    return a == b || (isnan(a) && isnan(b));
}

void assert_number(number got, number expected, const char *label, int64_t index) {
    if (!is_same(creall(got), creall(expected)) || !is_same(cimagl(got), cimagl(expected)))
        fail_msg("%s: value %ld is %.20Lg%+Lgi, not %.20Lg%+Lgi", label, (long)index, creall(got),
                 cimagl(got), creall(expected), cimagl(expected));
}

void assert_same_bytes(const plait_array *a, const plait_array *b) {
    char *of_a = read_bytes(a), *of_b = read_bytes(b);
    assert_int_equal(plait_array_bytes(a), plait_array_bytes(b));
    assert_memory_equal(of_a, of_b, plait_array_bytes(a));
    free(of_a);
    free(of_b);
}

void release_each(plait_array *const *arrays, size_t count) {
    for (size_t i = 0; i < count; i++)
        plait_array_release(arrays[i]);
}
