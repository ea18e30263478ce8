/* Concurrent matrix products: eight threads share three BLAS handles and four streams. */
#include <plait/plait.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    THREADS = 8,
    SIDE = 64,
    VALUES = SIDE * SIDE
};

typedef struct job {
    plait_execution_pool *pool;
    plait_matmul *matmul;
    plait_buffer *buffer; /* a matrix, and then its square */
    float value;
} job;

static void check(plait_status status) {
    if (status != PLAIT_OK) {
        fprintf(stderr, "%s\n", plait_last_error());
        exit(1);
    }
}

/* Squares a matrix that holds one value throughout. */
static void *square(void *argument) {
    const job *mine = argument;
    plait_matrix matrix = {.span = {mine->buffer, 0, VALUES}, .rows = SIDE, .columns = SIDE};
    plait_matrix product = {.span = {mine->buffer, VALUES, VALUES}, .rows = SIDE, .columns = SIDE};
    float values[VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = mine->value;

    plait_lease *lease = NULL;
    check(plait_execution_pool_acquire(mine->pool, &lease));
    check(plait_stream_write(plait_lease_stream(lease), matrix.span, values));
    check(plait_matmul_launch_leased(mine->matmul, lease, product, matrix, matrix, NULL));
    check(plait_stream_read(plait_lease_stream(lease), values, product.span));
    plait_lease_release(lease);

    for (int i = 0; i < VALUES; i++)
        if (values[i] != SIDE * mine->value * mine->value)
            check(plait_fail(PLAIT_ERROR_DATA, "a product is wrong"));
    return NULL;
}

int main(void) {
    plait_target target = PLAIT_TARGET_CPU;
    plait_device *device = NULL;
    plait_stream_pool *streams = NULL;
    plait_execution_pool *pool = NULL;
    plait_matmul *matmul = NULL;
    check(plait_target_from_environment(&target));
    check(plait_target_default_device(target, &device));
    check(plait_stream_pool_create(device, PLAIT_STREAM_POOL_OPTIONS(.streams = 4), &streams));
    check(plait_execution_pool_create(streams, PLAIT_EXECUTION_POOL_OPTIONS(.handles = 3), &pool));
    check(plait_matmul_create(device, &matmul));

    job jobs[THREADS];
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) {
        jobs[i] = (job){.pool = pool, .matmul = matmul, .value = (float)(i + 1)};
        check(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, 2 * (int64_t)VALUES,
                                  &jobs[i].buffer));
        if (pthread_create(&threads[i], NULL, square, &jobs[i]) != 0)
            check(plait_fail(PLAIT_ERROR_MEMORY, "cannot start a thread"));
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        plait_buffer_release(jobs[i].buffer);
    }
    printf("%d products are right on %s, %s a BLAS\n", THREADS, plait_device_describe(device)->id,
           plait_execution_pool_check_blas(pool) == PLAIT_OK ? "with" : "without");

    plait_matmul_release(matmul);
    plait_execution_pool_release(pool);
    plait_stream_pool_release(streams);
    plait_device_release(device);
    plait_shutdown();
    return 0;
}
