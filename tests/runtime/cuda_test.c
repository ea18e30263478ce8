/* CUDA's vocabulary, and the native handles of a lease. */
#include "support/leases.h"

#include "backend/mock/mock.h"
#include "base/integer.h"
#include "runtime/blas.h"

#include <plait/cuda.h>
#include <plait/matmul.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static plait_device *device_of(void **state) {
    return ((test_device *)*state)->device;
}

static bool is_cuda(void **state) {
    return plait_device_describe(device_of(state))->target == PLAIT_TARGET_CUDA;
}

static void compares_and_prints_versions(void **state) {
    (void)state;
    plait_cuda_version version = plait_cuda_version_decode(12100);
    assert_string_equal(plait_cuda_version_format(version).text, "12.10");
    assert_true(plait_cuda_version_compare(version, (plait_cuda_version){12, 9}) > 0);
    assert_true(plait_cuda_version_compare(version, (plait_cuda_version){13, 0}) < 0);
    assert_true(plait_cuda_version_at_least(version, 12, 10));
    assert_true(plait_cuda_version_at_least(version, 11, 80));
    assert_false(plait_cuda_version_at_least(version, 12, 11));
    version = plait_cuda_feature_since(PLAIT_CUDA_STREAM_ORDERED_ALLOCATION);
    assert_string_equal(plait_cuda_version_format(version).text, "11.2");
    assert_int_equal(plait_cuda_feature_since((plait_cuda_feature)12).major, 0);
}

static void describes_statuses(void **state) {
    plait_cuda_status status = plait_cuda_status_describe(PLAIT_CUDA_LIBRARY_CUBLAS, 3);
    assert_int_equal(status.code, 3);
    assert_string_equal(status.library, "cuBLAS");
    assert_string_equal(status.name, "CUBLAS_STATUS_ALLOC_FAILED");
    assert_string_equal(status.description, "out of memory");
    assert_string_equal(plait_cuda_status_describe(PLAIT_CUDA_LIBRARY_NVRTC, 6).name,
                        "NVRTC_ERROR_COMPILATION");
    plait_fail(PLAIT_ERROR_DATA, "an earlier failure");
    for (plait_cuda_library library = 0; library < 4; library++) {
        assert_string_equal(plait_cuda_status_describe(library, -1).name, "unknown");
        assert_string_equal(plait_cuda_status_describe(library, 12345).name, "unknown");
    }
    assert_string_equal(plait_cuda_status_describe(PLAIT_CUDA_LIBRARY_CUBLAS, 2).name, "unknown");
    assert_string_equal(plait_last_error(), "an earlier failure");
    if (is_cuda(state)) {
        status = plait_cuda_status_describe(PLAIT_CUDA_LIBRARY_DRIVER, 700);
        assert_string_equal(status.name, "CUDA_ERROR_ILLEGAL_ADDRESS");
        assert_non_null(strstr(status.description, "illegal"));
    }
}

static void check_older_driver(const plait_device *device, mock_controls_type *controls) {
    controls->version = 12030;
    assert_ok(plait_cuda_feature_check(device, PLAIT_CUDA_CONDITIONAL_GRAPHS));
    assert_fails(plait_cuda_feature_check(device, PLAIT_CUDA_GREEN_CONTEXTS),
                 PLAIT_ERROR_UNSUPPORTED, "12.3, lacks green contexts: install one for CUDA 12.4");
    assert_fails(plait_cuda_feature_check(device, PLAIT_CUDA_MULTICAST), PLAIT_ERROR_UNSUPPORTED,
                 "(Mock GPU) lacks multicast");
    controls->version = 0;
}

static void knows_the_features_of_a_device(void **state) {
    const plait_device *device = device_of(state);
    plait_cuda_version capability, driver;
    assert_fails(plait_cuda_feature_check(device, (plait_cuda_feature)12), PLAIT_ERROR_ARGUMENT,
                 "not a feature");
    if (!is_cuda(state)) {
        assert_fails(plait_cuda_capability(device, &capability), PLAIT_ERROR_UNSUPPORTED, "CUDA");
        assert_fails(plait_cuda_feature_check(device, PLAIT_CUDA_GRAPHS), PLAIT_ERROR_UNSUPPORTED,
                     "not a CUDA device");
        return;
    }
    assert_ok(plait_cuda_driver_version(&driver));
    assert_string_equal(plait_device_describe(device)->driver + strlen("CUDA "),
                        plait_cuda_version_format(driver).text);
    assert_ok(plait_cuda_capability(device, &capability));
    assert_ok(plait_cuda_feature_check(device, PLAIT_CUDA_GRAPHS));
    assert_int_equal(plait_cuda_feature_check(device, PLAIT_CUDA_TENSOR_MAPS) == PLAIT_OK,
                     capability.major >= 9 && driver.major >= 12);
    const char *path = getenv("PLAIT_CUDA_LIBRARY");
    mock_controls_type *controls = path ? dlsym(dlopen(path, RTLD_NOW), "mock_controls") : NULL;
    if (controls)
        check_older_driver(device, controls);
}

/* Calls the vendor's function for a handle, as a user would. */
static int call(const plait_device *device, const char *name, void *handle, void **answer,
                int setting) {
    plait_library_file file;
    assert_ok(plait_blas_find(device, &file));
    union {
        void *address;
        int (*get)(void *, void **);
        int (*set)(void *, int);
    } function = {dlsym(dlopen(file.path, RTLD_NOW), name)};
    return answer ? function.get(handle, answer) : function.set(handle, setting);
}

/* A product that is large enough for tensor cores, of a value that TF32 cannot hold. */
static void check_exact_product(const test_device *on, plait_lease *lease) {
    enum {
        SIDE = 128,
        VALUES = SIDE * SIDE
    };
    static const float values[2 * VALUES] = {2049};
    plait_buffer *buffer = upload(on, PLAIT_FLOAT32, values, PLAIT_COUNT(values));
    plait_matrix a = {.span = {buffer, 0, VALUES}, .rows = SIDE, .columns = SIDE, .pitch = 0};
    plait_matrix product = {
        .span = {buffer, VALUES, VALUES}, .rows = SIDE, .columns = SIDE, .pitch = 0};
    plait_matmul *matmul = NULL;
    float first = 0;
    assert_ok(plait_matmul_create(on->device, &matmul));
    assert_ok(plait_matmul_launch_leased(matmul, lease, product, a, a, NULL));
    assert_ok(
        plait_stream_read(plait_lease_stream(lease), &first, (plait_span){buffer, VALUES, 1}));
    assert_true(first == 2049 * 2049);
    plait_matmul_release(matmul);
    plait_buffer_release(buffer);
}

static void gives_native_handles_and_undoes_their_changes(void **state) {
    enum {
        DEVICE_POINTERS = 1,
        TF32 = 3
    };
    plait_device *device = device_of(state);
    plait_target target = plait_device_describe(device)->target;
    test_pools pools = open_pools(device, 2, 1);
    plait_lease *lease = acquire(pools.pool);
    void *handle = NULL, *bound = NULL, *stream = plait_stream_native(plait_lease_stream(lease));
    assert_int_equal(stream == NULL, target == PLAIT_TARGET_CPU || target == PLAIT_TARGET_WEBGPU);
    bool has_handles = is_cuda(state) || target == PLAIT_TARGET_HIP;
    assert_int_equal(plait_lease_native_handle(lease, &handle),
                     has_handles ? PLAIT_OK : PLAIT_ERROR_UNSUPPORTED);
    if (has_handles) {
        const char *name = is_cuda(state) ? "cublasGetStream_v2" : "hipblasGetStream";
        assert_int_equal(call(device, name, handle, &bound, 0), 0);
        assert_ptr_equal(bound, stream);
    }
    if (is_cuda(state)) {
        assert_int_equal(call(device, "cublasSetMathMode", handle, NULL, TF32), 0);
        assert_int_equal(call(device, "cublasSetPointerMode_v2", handle, NULL, DEVICE_POINTERS), 0);
    }
    check_exact_product(*state, lease);
    plait_lease_release(lease);
    close_pools(pools);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compares_and_prints_versions),
        cmocka_unit_test(describes_statuses),
        cmocka_unit_test(knows_the_features_of_a_device),
        cmocka_unit_test(gives_native_handles_and_undoes_their_changes),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
