/* DLPack both ways, on every device. */
#include "support/arrays.h"

#include "base/integer.h"
#include "runtime/array/dlpack_api.h"

typedef struct DLManagedTensorVersioned *tensor;

/* Another library's tensor, over memory that Plait has lent to that library. */
typedef struct foreign {
    plait_dl_versioned managed;
    tensor lent;
    int deletions;
} foreign;

static void count_deletion(tensor self) {
    ((foreign *)self)->deletions++;
}

static foreign make_foreign(plait_array *array) {
    foreign made = {0};
    assert_ok(plait_array_to_dlpack(array, PLAIT_DLPACK_BLOCK, &made.lent));
    made.managed = *(plait_dl_versioned *)made.lent;
    made.managed.deleter = count_deletion;
    return made;
}

static void describes_what_it_lends(void **state) {
    const test_device *on = *state;
    plait_array *whole = make_ramp(on->device, PLAIT_SHAPE(4, 2, 3)), *rows = NULL, *back = NULL;
    plait_native_memory start;
    tensor lent = NULL;
    assert_ok(plait_span_native(plait_array_span(whole), &start));
    assert_int_equal(!plait_device_native(on->device), target_of(state) == PLAIT_TARGET_CPU);
    assert_ok(plait_array_slice(whole, 1, 4, &rows));
    assert_ok(plait_array_to_dlpack(rows, PLAIT_DLPACK_UNORDERED, &lent));
    plait_array_release(whole);
    plait_array_release(rows);

    static const int32_t types[] = {1, 2, 10, 4, 15};
    const plait_dl_versioned *managed = (plait_dl_versioned *)lent;
    const plait_dl_tensor *seen = &managed->dl_tensor;
    assert_true(managed->version.major == 1 && managed->flags == 0 && seen->ndim == 3);
    assert_int_equal(seen->device.type, types[target_of(state)]);
    assert_memory_equal(&seen->dtype, (&(plait_dl_dtype){0, 32, 1}), sizeof seen->dtype);
    assert_memory_equal(seen->shape, ((int64_t[]){3, 2, 3}), sizeof(int64_t[3]));
    assert_memory_equal(seen->strides, ((int64_t[]){6, 3, 1}), sizeof(int64_t[3]));
    assert_int_equal((uintptr_t)seen->data + seen->byte_offset, (uintptr_t)start.handle + 24);
    assert_int_equal(seen->data == start.handle, target_of(state) >= PLAIT_TARGET_OPENCL);
    assert_ok(plait_array_from_dlpack(lent, NULL, &back));
    assert_true(back == rows && holds_ramp(back, 6));
    plait_array_release(back);
    assert_int_equal(plait_device_memory(on->device, PLAIT_ON_DEVICE, PLAIT_MEMORY_USED), 0);
}

static void borrows_without_a_copy(void **state) {
    const test_device *on = *state;
    plait_array *whole = make_ramp(on->device, PLAIT_SHAPE(9)), *part = NULL, *borrowed = NULL;
    assert_ok(plait_array_slice(whole, 5, 7, &part));
    foreign theirs = make_foreign(part);
    plait_status status = plait_array_from_dlpack((tensor)&theirs, on->device, &borrowed);
    if (target_of(state) == PLAIT_TARGET_WEBGPU) {
        assert_fails(status, PLAIT_ERROR_UNSUPPORTED, "only the device that made it");
    } else {
        assert_ok(status);
        assert_true(holds_ramp(borrowed, 5) && theirs.deletions == 0);
        assert_ok(stir(on->stream, plait_array_span(borrowed), 1));
        plait_array_release(borrowed);
        int32_t got[9];
        assert_ok(plait_array_read(whole, got, sizeof got));
        assert_memory_equal(got, ((int32_t[]){0, 1, 2, 3, 4, 16, 19, 7, 8}), sizeof got);
    }
    assert_int_equal(theirs.deletions, status == PLAIT_OK);
    plait_dlpack_release(theirs.lent);
    plait_array_release(part);
    plait_array_release(whole);
}

/* The consumer sees the memory through a tensor, so only the lending can order its read. */
static void check_consumer(const test_device *on, bool on_its_stream) {
    plait_stream *consumer = plait_device_stream(on->device);
    plait_array *array = make_ramp(on->device, PLAIT_SHAPE(1)), *seen = NULL;
    foreign theirs = make_foreign(array);
    assert_ok(plait_array_from_dlpack((tensor)&theirs, on->device, &seen));
    assert_ok(stir(on->stream, plait_array_span(array), 7));
    struct DLManagedTensor *lent = NULL;
    intptr_t stream = on_its_stream ? (intptr_t)plait_stream_native(consumer) : PLAIT_DLPACK_BLOCK;
    assert_ok(plait_array_to_legacy_dlpack(array, stream, &lent));
    assert_true(holds_ramp(seen, 7));
    plait_array_release(seen);
    plait_dlpack_release_legacy(lent);
    plait_dlpack_release(theirs.lent);
    plait_array_release(array);
}

static void orders_the_consumers_stream(void **state) {
    if (target_of(state) == PLAIT_TARGET_WEBGPU)
        skip();
    for (int i = 0; i < 8; i++)
        check_consumer(*state, i % 2);
}

static void keeps_every_scalar_type(void **state) {
    (void)state;
    for (plait_dtype dtype = PLAIT_INT8; dtype <= PLAIT_UINT128; dtype++) {
        plait_array *array = NULL, *borrowed = NULL;
        struct DLManagedTensor *lent = NULL;
        assert_ok(plait_array_create(NULL, dtype, PLAIT_SHAPE(dtype % 2, 3), &array));
        plait_status status = plait_array_to_legacy_dlpack(array, PLAIT_DLPACK_BLOCK, &lent);
        if (dtype == PLAIT_INT24) {
            assert_fails(status, PLAIT_ERROR_UNSUPPORTED, "no type for int24");
        } else {
            plait_dl_legacy theirs = {.dl_tensor = ((plait_dl_legacy *)lent)->dl_tensor};
            assert_ok(
                plait_array_from_legacy_dlpack((struct DLManagedTensor *)&theirs, NULL, &borrowed));
            assert_int_equal(plait_array_dtype(borrowed), dtype);
            assert_true(plait_shape_equal(plait_array_shape(borrowed), plait_array_shape(array)));
            plait_array_release(borrowed);
        }
        plait_dlpack_release_legacy(lent);
        plait_array_release(array);
    }
}

static void never_writes_what_is_read_only(void **state) {
    (void)state;
    plait_array *array = make_ramp(NULL, PLAIT_SHAPE(2)), *borrowed = NULL;
    foreign theirs = make_foreign(array);
    theirs.managed.flags = PLAIT_DL_READ_ONLY;
    assert_ok(plait_array_from_dlpack((tensor)&theirs, NULL, &borrowed));
    plait_stream *stream = plait_device_stream(plait_array_device(borrowed));
    assert_fails(plait_array_write(borrowed, "12345678", 8), PLAIT_ERROR_ARGUMENT, "read-only");
    assert_fails(plait_array_copy(NULL, borrowed, array), PLAIT_ERROR_ARGUMENT, "read-only");
    assert_fails(stir(stream, plait_array_span(borrowed), 1), PLAIT_ERROR_ARGUMENT, "read-only");
    assert_fails(plait_array_to_legacy_dlpack(borrowed, 0, &(struct DLManagedTensor *){NULL}),
                 PLAIT_ERROR_UNSUPPORTED, "read-only");
    foreign again = make_foreign(borrowed);
    assert_true(again.managed.flags == PLAIT_DL_READ_ONLY && holds_ramp(array, 0));
    plait_dlpack_release(again.lent);
    plait_array_release(borrowed);
    plait_dlpack_release(theirs.lent);
    plait_array_release(array);
}

static void check_refusal(foreign *theirs, plait_status status, const char *words) {
    plait_array *borrowed = NULL;
    assert_fails(plait_array_from_dlpack((tensor)theirs, NULL, &borrowed), status, words);
    assert_true(!borrowed && theirs->deletions == 0);
    theirs->managed = *(plait_dl_versioned *)theirs->lent;
    theirs->managed.deleter = count_deletion;
}

static void refuses_what_it_cannot_hold(void **state) {
    (void)state;
    plait_array *array = make_ramp(NULL, PLAIT_SHAPE(2, 3));
    foreign theirs = make_foreign(array);
    plait_dl_tensor *given = &theirs.managed.dl_tensor;
    theirs.managed.version.major = 2;
    check_refusal(&theirs, PLAIT_ERROR_UNSUPPORTED, "DLPack 2.0");
    given->strides = (int64_t[]){1, 2};
    check_refusal(&theirs, PLAIT_ERROR_UNSUPPORTED, "axis 1 has stride 2, not 1");
    given->dtype.lanes = 4;
    check_refusal(&theirs, PLAIT_ERROR_UNSUPPORTED, "4 lanes");
    given->device.type = 8;
    check_refusal(&theirs, PLAIT_ERROR_UNSUPPORTED, "device type 8");
    given->byte_offset = 2;
    check_refusal(&theirs, PLAIT_ERROR_UNSUPPORTED, "not aligned for int32");
    given->data = NULL;
    check_refusal(&theirs, PLAIT_ERROR_ARGUMENT, "no data");
    given->ndim = 9;
    given->shape = (int64_t[9]){0};
    check_refusal(&theirs, PLAIT_ERROR_ARGUMENT, "not 9");
    plait_dlpack_release(theirs.lent);
    plait_array_release(array);
}

int main(void) {
    const struct CMUnitTest on_devices[] = {
        cmocka_unit_test(describes_what_it_lends),
        cmocka_unit_test(borrows_without_a_copy),
        cmocka_unit_test(orders_the_consumers_stream),
    };
    const struct CMUnitTest on_the_cpu[] = {
        cmocka_unit_test(keeps_every_scalar_type),
        cmocka_unit_test(never_writes_what_is_read_only),
        cmocka_unit_test(refuses_what_it_cannot_hold),
    };
    int failures = run_on_devices(on_devices, PLAIT_COUNT(on_devices)) +
                   cmocka_run_group_tests(on_the_cpu, NULL, NULL);
    plait_shutdown();
    return failures != 0;
}
