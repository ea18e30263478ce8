/* Arrays, on every device. */
#include "support/arrays.h"

#include "base/integer.h"
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

static const plait_status wrong = PLAIT_ERROR_ARGUMENT;

/* The linker sends the library's allocations through here. */
static atomic_long allocations;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_plait_allocate(size_t count, size_t size);
void *__wrap_plait_allocate(size_t count, size_t size);
void *__wrap_plait_allocate(size_t count, size_t size) {
    allocations++;
    return __real_plait_allocate(count, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static plait_dtype define_triple(bool zero_is_invalid) {
    const plait_field fields[] = {
        {"x", PLAIT_INT32, 0}, {"y", PLAIT_INT64, 0}, {"z", PLAIT_INT128, 0}};
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    assert_ok(plait_dtype_define_struct(
        "triple", fields, 3, PLAIT_STRUCT_OPTIONS(.zero_is_invalid = zero_is_invalid), &dtype));
    return dtype;
}

static void check_dtype(plait_device *device, plait_dtype dtype) {
    unsigned char given[15 * 32], got[sizeof given];
    uint64_t seed = dtype;
    for (size_t i = 0; i < sizeof given; i++)
        given[i] = (unsigned char)random_bits(&seed);
    plait_array *array = NULL, *clone = NULL;
    assert_ok(plait_array_create_from(device, dtype, PLAIT_SHAPE(3, 5), given, &array));
    assert_ok(plait_array_clone(array, &clone));
    assert_int_equal(plait_array_dtype(clone), dtype);
    size_t bytes = 15 * plait_dtype_size(dtype);
    assert_ok(plait_array_write(array, memset(got, 0, bytes), bytes));
    assert_ok(plait_array_read(clone, got, bytes));
    assert_memory_equal(got, given, bytes);
    plait_array_release(array);
    plait_array_release(clone);
}

static void holds_every_type(void **state) {
    const test_device *on = *state;
    for (plait_dtype dtype = PLAIT_INT8; dtype <= PLAIT_UINT128; dtype++)
        check_dtype(on->device, dtype);
    check_dtype(on->device, define_triple(true));
}

static void zeroes_memory_that_was_used(void **state) {
    const test_device *on = *state;
    static const int64_t counts[] = {0, 1, 65535, 65537, 200003};
    static unsigned char bytes[200003];
    plait_array *array = NULL;
    for (size_t i = 0; i < PLAIT_COUNT(counts); i++) {
        plait_shape shape = PLAIT_SHAPE(counts[i]);
        memset(bytes, 0xA5, sizeof bytes);
        assert_ok(plait_array_create_from(on->device, PLAIT_UINT8, shape, bytes, &array));
        plait_array_release(array);
        assert_ok(plait_array_create_zeroed(on->device, PLAIT_UINT8, shape, &array));
        assert_ok(plait_array_read(array, bytes, (size_t)counts[i]));
        plait_array_release(array);
        for (int64_t at = 0; at < counts[i]; at++)
            assert_int_equal(bytes[at], 0);
    }
    assert_fails(plait_array_create_zeroed(on->device, define_triple(true), PLAIT_SHAPE(1), &array),
                 wrong, "zero bytes are no value of triple");
    assert_null(array);
}

static void makes_literals_and_scalars(void **state) {
    const test_device *on = *state;
    plait_array *array = NULL, *one = NULL;
    assert_ok(PLAIT_ARRAY_LITERAL(on->device, &array, int32_t, 4, 5, 6));
    assert_ptr_equal(plait_array_device(array), on->device);
    assert_true(plait_shape_equal(plait_array_shape(array), PLAIT_SHAPE(3)));
    assert_int_equal(plait_array_data(array) != NULL, target_of(state) == PLAIT_TARGET_CPU);
    assert_ok(plait_array_index(array, 2, &one));
    assert_string_equal(plait_shape_format(plait_array_shape(one)).text, "()");
    assert_true(holds_ramp(array, 4) && holds_ramp(one, 6));
    assert_fails(plait_array_slice(one, 0, 0, &(plait_array *){NULL}), wrong, "shape () has no");
    plait_array_release(one);
    plait_array_release(array);
}

static void shares_values_with_its_views(void **state) {
    const test_device *on = *state;
    plait_array *whole = make_ramp(on->device, PLAIT_SHAPE(4, 2, 3)), *rows, *row, *flat;
    assert_ok(plait_array_slice(whole, 1, 3, &rows));
    assert_ok(plait_array_index(rows, 1, &row));
    assert_ok(plait_array_reshape(rows, PLAIT_SHAPE(-1, 4), &flat));
    plait_array_release(whole);
    assert_string_equal(plait_shape_format(plait_array_shape(row)).text, "(2, 3)");
    assert_string_equal(plait_shape_format(plait_array_shape(flat)).text, "(3, 4)");
    assert_true(holds_ramp(rows, 6) && holds_ramp(row, 12));

    int32_t got[12];
    assert_ok(plait_array_copy_range(on->stream, row, 1, flat, 2, 3));
    assert_ok(plait_array_read(flat, got, sizeof got));
    assert_memory_equal(got, ((int32_t[]){6, 7, 8, 9, 10, 11, 12, 8, 9, 10, 16, 17}), sizeof got);
    plait_array_release(rows);
    plait_array_release(row);
    plait_array_release(flat);
}

static void wraps_the_stack_without_the_heap(void **state) {
    const test_device *on = *state;
    plait_array *there = make_ramp(on->device, PLAIT_SHAPE(4)), *view = NULL;
    plait_array_release(make_ramp(NULL, PLAIT_SHAPE(1))); /* which opens the default device */
    int32_t values[4] = {0};
    plait_array_storage storage;
    assert_fails(
        plait_array_wrap(&storage, NULL, PLAIT_INT32, PLAIT_SHAPE(2), (char *)values + 2, &view),
        PLAIT_ERROR_ARGUMENT, "not aligned for int32");
    long before = allocations;
    assert_ok(PLAIT_ARRAY_WRAP(&storage, values, &view));
    assert_ok(plait_array_write(view, (int32_t[]){7, 8, 9, 10}, sizeof values));
    assert_ptr_equal(plait_array_data(view), values);
    plait_array_release(view);
    assert_true(allocations == before && before > 0 && values[3] == 10);

    assert_ok(PLAIT_ARRAY_WRAP(&storage, values, &view));
    assert_ok(plait_array_copy(NULL, view, there));
    assert_ok(plait_array_to_device(&view, on->device));
    values[0] = 99;
    assert_true(values[3] == 3 && holds_ramp(view, 0));
    plait_array_release(view);
    plait_array_release(there);
}

static uint64_t buffers_made(const plait_device *device) {
    return plait_device_memory(device, PLAIT_ON_DEVICE, PLAIT_MEMORY_ALLOCATIONS) +
           plait_device_memory(device, PLAIT_ON_DEVICE, PLAIT_MEMORY_REUSES);
}

/* Moves an array of one holder, from a view that starts within its buffer. */
static void check_round_trip(plait_device *home, plait_device *away, bool shared) {
    plait_array *whole = make_ramp(home, PLAIT_SHAPE(100)), *array = NULL;
    assert_ok(plait_array_slice(whole, 3, 5, &array));
    plait_array_release(whole);
    uint64_t before = buffers_made(home) + buffers_made(away);
    for (int trip = 0; trip < 4; trip++) {
        plait_device *device = trip % 2 ? home : away;
        assert_ok(plait_array_to_device(&array, device));
        assert_ptr_equal(plait_array_device(array), device);
        assert_ok(stir(plait_device_stream(device), plait_array_span(array), trip));
    }
    assert_int_equal(buffers_made(home) + buffers_made(away) - before, shared ? 0 : 4);
    int32_t got[2];
    assert_ok(plait_array_read(array, got, sizeof got));
    assert_true(got[0] == 3 * 81 + 18 && got[1] == 4 * 81 + 18);
    plait_array_release(array);
}

static void moves_without_a_copy_where_memory_is_shared(void **state) {
    const test_device *on = *state;
    plait_device *cpu = NULL;
    assert_ok(plait_target_default_device(PLAIT_TARGET_CPU, &cpu));
    bool is_cpu = target_of(state) == PLAIT_TARGET_CPU, unified = on->device->facts.unified;
    check_round_trip(cpu, on->device, is_cpu || unified);
    if (!unified || target_of(state) == PLAIT_TARGET_OPENCL)
        check_round_trip(on->device, cpu, is_cpu || unified);
    plait_device_release(cpu);
}

static void leaves_other_holders_their_own_values(void **state) {
    const test_device *on = *state;
    test_device other = open_another(on);
    plait_device *stops[] = {on->device, other.device, NULL};
    plait_array *array = make_ramp(NULL, PLAIT_SHAPE(5));
    for (size_t i = 0; i < PLAIT_COUNT(stops); i++) {
        plait_array *kept = plait_array_retain(array);
        assert_ok(plait_array_to_device(&array, stops[i]));
        assert_ok(plait_array_write(kept, (int32_t[5]){0}, sizeof(int32_t[5])));
        plait_array_release(kept);
        assert_true(holds_ramp(array, 0));
    }
    plait_array_release(array);
    close_device(&other);
}

static void finds_the_gpu_that_is_named(void **state) {
    const test_device *on = *state;
    plait_array *array = make_ramp(NULL, PLAIT_SHAPE(5)), *original = array;
    setenv("PLAIT_DEVICE", "abacus", 1);
    assert_fails(plait_array_to_gpu(&array), wrong, "abacus");
    assert_ptr_equal(array, original);
    setenv("PLAIT_DEVICE", plait_device_describe(on->device)->id, 1);
    assert_ok(plait_array_to_gpu(&array));
    assert_int_equal(plait_device_describe(plait_array_device(array))->target, target_of(state));
    assert_ok(plait_array_to_cpu(&array));
    assert_true(plait_array_data(array) && holds_ramp(array, 0));
    plait_array_release(array);
    unsetenv("PLAIT_DEVICE");
}

static void passes_any_type_to_a_kernel_as_bits(void **state) {
    test_device small = open_another(*state);
    if (target_of(state) != PLAIT_TARGET_CPU) /* so that values straddle its pieces */
        small.device->facts.max_buffer_bytes = 448;
    plait_dtype five = PLAIT_DTYPE_NONE;
    assert_ok(plait_dtype_define_array(PLAIT_INT32, 5, &five));
    int32_t values[30][5] = {[19] = {1, 2, 3, 4, 5}};
    plait_array *array = NULL, *bytes = NULL;
    assert_ok(plait_array_create_from(small.device, five, PLAIT_SHAPE(30), values, &array));
    assert_ok(stir(small.stream, (plait_span){plait_array_span(array).buffer, 19, 1}, 1));
    assert_ok(plait_array_read(array, values, sizeof values));
    assert_memory_equal(values + 18, ((int32_t[3][5]){[1] = {4, 7, 10, 13, 16}}),
                        sizeof(int32_t[3][5]));
    assert_ok(plait_array_create(small.device, PLAIT_FLOAT16, PLAIT_SHAPE(8), &bytes));
    assert_fails(stir(small.stream, plait_array_span(bytes), 1), wrong, "nor a whole number");
    plait_array_release(array);
    plait_array_release(bytes);
    close_device(&small);
}

static void keeps_kernels_without_keeping_the_device(void **state) {
    const test_device *on = *state;
    const char *source = "constant int N = 1; kernel(1) void put(int *x) { x[0] = N; }";
    const plait_kernel_options *two =
        PLAIT_KERNEL_OPTIONS(.constants = &(plait_constant){"N", 2}, .constant_count = 1);
    plait_kernel *first = NULL, *again = NULL, *other = NULL;
    plait_array *array = NULL;
    assert_ok(plait_array_create(on->device, PLAIT_COMPLEX64, PLAIT_SHAPE(1), &array));
    int references = on->device->references;
    assert_ok(plait_device_kernel(on->device, source, "put", NULL, &first));
    plait_kernel_release(first);
    plait_stream_release(plait_device_stream(on->device));
    assert_ok(plait_device_kernel(on->device, source, "put", two, &other));
    assert_ok(plait_device_kernel(on->device, source, "put", NULL, &again));
    assert_true(again == first && other != first && on->device->references == references);
    plait_argument argument = plait_argument_span(plait_array_span(array));
    assert_fails(plait_kernel_launch(first, on->stream, (plait_grid){1, 1, 1}, &argument, 1), wrong,
                 "holds complex64, not int32, and kernels cannot compute in that type");
    plait_array_release(array);
}

static void refuses_wrong_requests(void **state) {
    const test_device *on = *state;
    plait_array *a = make_ramp(on->device, PLAIT_SHAPE(2, 3)), *floats = NULL, *made = NULL;
    const plait_shape shapes[] = {PLAIT_SHAPE(2, -1), PLAIT_SHAPE(0, INT64_MAX, 2),
                                  PLAIT_SHAPE(INT64_MAX)};
    for (size_t i = 0; i < PLAIT_COUNT(shapes); i++)
        assert_fails(plait_array_create(on->device, PLAIT_INT16, shapes[i], &made), wrong,
                     "int16 cannot have shape (");
    assert_fails(plait_array_create(NULL, PLAIT_INT8, (plait_shape){.rank = 9}, &made), wrong, "9");
    assert_fails(plait_array_create_from(NULL, PLAIT_INT8, PLAIT_SHAPE(1), NULL, &made), wrong,
                 "NULL");
    assert_fails(plait_array_slice(a, 1, 3, &made), wrong, "(2, 3) has no slice from 1 to 3");
    assert_fails(plait_array_index(a, 2, &made), wrong, "no index 2");
    assert_fails(plait_array_reshape(a, PLAIT_SHAPE(4), &made), wrong, "6 values cannot");
    assert_fails(plait_array_reshape(a, PLAIT_SHAPE(-1, 4), &made), wrong, "(-1, 4)");
    assert_fails(plait_array_reshape(a, PLAIT_SHAPE(-1, -1), &made), wrong, "(-1, -1)");
    assert_null(made);
    assert_ok(plait_array_create(NULL, PLAIT_FLOAT32, PLAIT_SHAPE(3, 2), &floats));
    assert_fails(plait_array_read(a, (char[8]){0}, 8), wrong, "has 24 bytes, not 8");
    assert_fails(plait_array_copy(NULL, a, floats), wrong, "(3, 2) to one of (2, 3)");
    assert_fails(plait_array_copy_range(NULL, a, 0, floats, 0, 1), wrong,
                 "float32 to one of int32");
    assert_fails(plait_array_copy_range(NULL, a, 0, a, 4, 3), wrong, "3 values from 4 are outside");
    assert_fails(plait_array_copy_range(NULL, a, 0, a, 1, 2), wrong, "overlap");
    plait_array_release(a);
    plait_array_release(floats);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holds_every_type),
        cmocka_unit_test(zeroes_memory_that_was_used),
        cmocka_unit_test(makes_literals_and_scalars),
        cmocka_unit_test(shares_values_with_its_views),
        cmocka_unit_test(wraps_the_stack_without_the_heap),
        cmocka_unit_test(moves_without_a_copy_where_memory_is_shared),
        cmocka_unit_test(leaves_other_holders_their_own_values),
        cmocka_unit_test(finds_the_gpu_that_is_named),
        cmocka_unit_test(passes_any_type_to_a_kernel_as_bits),
        cmocka_unit_test(keeps_kernels_without_keeping_the_device),
        cmocka_unit_test(refuses_wrong_requests),
    };
    int status = run_on_devices(tests, PLAIT_COUNT(tests));
    plait_shutdown();
    return status;
}
