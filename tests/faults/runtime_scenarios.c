/* Scenarios for libplait. */
#include "faults/folder.h"
#include "faults/scenario.h"
#include "formats/scratch.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SIDE = 4,
    VALUES = SIDE * SIDE
};

static const char source[] = "constant int GROUP = 16;\n"
                             "struct step { int by; };\n"
                             "int twice(int x) { return 2 * x; }\n"
                             "kernel(GROUP) void count(float *out, int n) {\n"
                             "    int i = global_id(0);\n"
                             "    for (int k = 0; k < 2; k++)\n"
                             "        if (i < n) out[i] = (float)twice(i + k);\n"
                             "}\n";

static plait_status make_square(holdings *held, plait_array **array) {
    float values[VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = (float)(i * i % 7);
    return plait_array_create_from(held->device, PLAIT_FLOAT32, PLAIT_SHAPE(SIDE, SIDE), values,
                                   array);
}

static plait_status observe_array(const plait_array *array) {
    char bytes[VALUES * sizeof(double)];
    PLAIT_TRY(plait_array_read(array, bytes, plait_array_bytes(array)));
    observe(bytes, plait_array_bytes(array));
    return PLAIT_OK;
}

static plait_status start_with_square(holdings *held) {
    PLAIT_TRY(open_device(held));
    PLAIT_TRY(make_square(held, &held->arrays[0]));
    arm();
    return PLAIT_OK;
}

static plait_status use_streams(holdings *held, const char *subject) {
    (void)subject;
    arm();
    PLAIT_TRY(open_device(held));
    PLAIT_TRY(plait_stream_create(held->device, &held->stream));
    PLAIT_TRY(plait_event_create(held->device, &held->event));
    plait_array **arrays = held->arrays;
    PLAIT_TRY(make_square(held, &arrays[0]));
    PLAIT_TRY(plait_array_clone(arrays[0], &arrays[1]));
    PLAIT_TRY(plait_array_index(arrays[1], 1, &arrays[2]));
    PLAIT_TRY(plait_array_copy_range(held->stream, arrays[2], 0, arrays[0], 9, SIDE));
    PLAIT_TRY(plait_event_record(held->event, held->stream));
    PLAIT_TRY(plait_stream_follow(plait_device_stream(held->device), held->event));
    PLAIT_TRY(plait_event_wait(held->event));
    PLAIT_TRY(observe_array(arrays[1]));
    plait_device_trim_memory(held->device);
    return plait_stream_wait(held->stream);
}

static plait_status move_arrays(holdings *held, const char *subject) {
    (void)subject;
    PLAIT_TRY(start_with_square(held));
    plait_array **arrays = held->arrays;
    PLAIT_TRY(plait_array_create_zeroed(NULL, PLAIT_INT16, PLAIT_SHAPE(VALUES), &arrays[1]));
    RETRY(plait_array_to_device(&arrays[1], held->device));
    PLAIT_TRY(observe_array(arrays[1]));
    struct DLManagedTensorVersioned *tensor = NULL;
    PLAIT_TRY(plait_array_to_dlpack(arrays[0], PLAIT_DLPACK_BLOCK, &tensor));
    plait_status status = plait_array_from_dlpack(tensor, held->device, &arrays[2]);
    if (status != PLAIT_OK) {
        plait_dlpack_release(tensor);
        return status;
    }
    RETRY(plait_array_to_cpu(&arrays[2]));
    return observe_array(arrays[2]);
}

static plait_status evaluate(holdings *held, const char *expression) {
    PLAIT_TRY(start_with_square(held));
    plait_operand operands[] = {plait_operand_array("x", held->arrays[0]),
                                plait_operand_float("a", 0.5)};
    RETRY(plait_array_evaluate(NULL, &held->arrays[1], expression, operands, 2));
    return observe_array(held->arrays[1]);
}

static plait_status reduce(holdings *held, const char *subject) {
    (void)subject;
    PLAIT_TRY(start_with_square(held));
    RETRY(plait_array_reduce(NULL, &held->arrays[1], PLAIT_REDUCE_MEAN, held->arrays[0], 0));
    return observe_array(held->arrays[1]);
}

static plait_status rearrange(holdings *held, const char *subject) {
    (void)subject;
    PLAIT_TRY(start_with_square(held));
    plait_array **arrays = held->arrays;
    PLAIT_TRY(plait_array_transpose(NULL, &arrays[1], arrays[0], NULL));
    PLAIT_TRY(plait_array_create(held->device, PLAIT_INT32, PLAIT_SHAPE(SIDE, SIDE), &arrays[2]));
    PLAIT_TRY(plait_array_convert(NULL, arrays[2], arrays[1]));
    PLAIT_TRY(plait_array_matmul(NULL, &arrays[3], arrays[2], arrays[2], NULL));
    PLAIT_TRY(plait_array_fill(NULL, arrays[0], 3));
    PLAIT_TRY(observe_array(arrays[0]));
    return observe_array(arrays[3]);
}

static plait_status transform(holdings *held, const char *length) {
    PLAIT_TRY(start_with_square(held));
    plait_span span = plait_array_span(held->arrays[0]);
    span.count = 2 * strtol(length, NULL, 10);
    PLAIT_TRY(plait_fft_create(held->device, span.count / 2, 1, NULL, &held->fft));
    PLAIT_TRY(plait_fft_forward(held->fft, plait_device_stream(held->device), span, span));
    return observe_array(held->arrays[0]);
}

/* The CPU starts with an empty cache, and with a compiler that works only the first time and then
 * repeats its answer, since the real one would take most of the test's time. */
static void forget_kernels(void) {
    if (getenv("PLAIT_DEVICE"))
        return;
    if (mkdir("cache", S_IRWXU) == 0)
        put_text("cc", "for word; do [ \"$last\" = -o ] && out=$word; last=$word; done\n"
                       "[ -e kernel.so ] || cc \"$@\" -o kernel.so\n"
                       "exec cp kernel.so \"$out\"\n");
    empty_folder("cache");
    setenv("PLAIT_CACHE_DIR", "cache", 1);
    setenv("PLAIT_CC", "sh cc", 1);
}

static plait_status launch(void *context, plait_stream *stream, size_t candidate) {
    (void)candidate;
    const holdings *held = context;
    plait_argument arguments[] = {plait_argument_span(plait_array_span(held->arrays[0])),
                                  plait_argument_integer(VALUES)};
    return plait_kernel_launch(held->kernel, stream, (plait_grid){1, 1, 1}, arguments, 2);
}

static plait_status compile(holdings *held, const char *cached) {
    forget_kernels();
    PLAIT_TRY(open_device(held));
    PLAIT_TRY(make_square(held, &held->arrays[0]));
    if (cached)
        PLAIT_TRY(plait_device_kernel(held->device, source, "count", NULL, &held->kernel));
    arm();
    RETRY(plait_kernel_create(held->device, source, "count", NULL, &held->kernel));
    PLAIT_TRY(launch(held, plait_device_stream(held->device), 0));
    return observe_array(held->arrays[0]);
}

static plait_status copy_row(void *context, plait_stream *stream, size_t candidate) {
    plait_array *square = ((holdings *)context)->arrays[0];
    return plait_array_copy_range(stream, square, 0, square, SIDE * (1 + (int64_t)candidate), SIDE);
}

/* The second candidate always fails the check, so timing cannot affect the choice. */
static plait_status check_row(void *context, plait_stream *stream, size_t candidate, bool *right) {
    (void)context;
    *right = candidate == 0;
    return plait_stream_wait(stream);
}

static plait_status tune(holdings *held, const char *subject) {
    (void)subject;
    static const plait_candidate candidates[] = {{"first", false}, {"second", false}};
    forget_kernels();
    PLAIT_TRY(start_with_square(held));
    size_t winner = 0;
    RETRY(plait_tune(held->device,
                     PLAIT_TUNING(.operation = "row", .source = "", .candidates = candidates,
                                  .candidate_count = 2, .run = copy_row, .check = check_row,
                                  .context = held),
                     &winner));
    observe(&winner, sizeof winner);
    return PLAIT_OK;
}

typedef struct answer {
    atomic_bool given;
    plait_error failure;
    plait_lease *lease;
} answer;

static void keep_answer(void *context, plait_status status, plait_lease *lease) {
    answer *kept = context;
    plait_error_keep(&kept->failure, status);
    kept->lease = lease;
    kept->given = true;
}

/* A request waits for the only handle. */
static plait_status pass_lease(holdings *held) {
    answer kept = {0};
    PLAIT_TRY(plait_execution_pool_request(held->pool, keep_answer, &kept, NULL));
    plait_lease_release(held->leases[0]);
    held->leases[0] = NULL;
    while (!kept.given)
        usleep(50);
    held->leases[1] = kept.lease;
    return plait_error_raise(&kept.failure);
}

static plait_status share_pools(holdings *held, const char *subject) {
    (void)subject;
    PLAIT_TRY(start_with_square(held));
    PLAIT_TRY(make_square(held, &held->arrays[1]));
    PLAIT_TRY(plait_stream_pool_create(held->device, PLAIT_STREAM_POOL_OPTIONS(.streams = 2),
                                       &held->streams));
    PLAIT_TRY(plait_execution_pool_create(held->streams, PLAIT_EXECUTION_POOL_OPTIONS(.handles = 1),
                                          &held->pool));
    PLAIT_TRY(plait_matmul_create(held->device, &held->matmul));
    PLAIT_TRY(plait_execution_pool_acquire(held->pool, &held->leases[0]));
    plait_matrix factor = {
        .span = plait_array_span(held->arrays[0]), .rows = SIDE, .columns = SIDE, .pitch = 0};
    plait_matrix product = {
        .span = plait_array_span(held->arrays[1]), .rows = SIDE, .columns = SIDE, .pitch = 0};
    PLAIT_TRY(
        plait_matmul_launch_leased(held->matmul, held->leases[0], product, factor, factor, NULL));
    PLAIT_TRY(pass_lease(held));
    return observe_array(held->arrays[1]);
}

const scenario runtime_scenarios[] = {
    {"streams", use_streams, NULL, true},
    {"moves", move_arrays, NULL, true},
    {"expression", evaluate, "a * x + 1", true},
    {"reduction", reduce, NULL, true},
    {"rearranging", rearrange, NULL, false},
    {"transform", transform, "8", false},
    {"kernel", compile, NULL, true},
    {"cached kernel", compile, "cached", false},
    {"tuner", tune, NULL, true},
    {"pools", share_pools, NULL, true},
    {0},
};
