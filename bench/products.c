/* Times products of square float32 matrices, without a pin.
 *
 *     plait-bench-products DEVICE SIDE COUNT THREADS BATCH
 *
 * Queues COUNT products and waits for them. With 0 THREADS they go to one stream. Otherwise that
 * many threads share an execution pool, and take a lease for every BATCH products. Checks the
 * results, and prints the seconds of the first round and then the median of the others.
 */
#include "timing.h"

#include <plait/plait.h>

#include <pthread.h>

enum {
    MOST_THREADS = 64
};

typedef struct worker {
    const plait_matmul *matmul;
    plait_execution_pool *pool;
    plait_matrix a, b, *products; /* one for each lease, since leases run at once */
    long leases, batch;
    pthread_t thread;
} worker;

/* Small integers, so that every order of summing gives the same answer. */
static float value_at(int64_t index, int64_t salt) {
    return (float)((index * 2654435761 + salt) % 8191 % 17 - 8);
}

static plait_matrix make_matrix(plait_stream *stream, int64_t side, int64_t salt) {
    plait_buffer *buffer = NULL;
    float *values = malloc((size_t)(side * side) * sizeof *values);
    for (int64_t i = 0; values && i < side * side; i++)
        values[i] = value_at(i, salt);
    check(plait_buffer_create(plait_stream_device(stream), PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                              side * side, &buffer));
    check(plait_stream_write(stream, plait_buffer_span(buffer), values));
    free(values);
    return (plait_matrix){
        .span = plait_buffer_span(buffer), .rows = side, .columns = side, .pitch = side};
}

static void check_product(plait_stream *stream, plait_matrix product) {
    int64_t side = product.rows, row = side - 1, column = side / 3;
    float got = 0, expected = 0;
    for (int64_t k = 0; k < side; k++)
        expected += value_at(row * side + k, 0) * value_at(k * side + column, 1);
    check(
        plait_stream_read(stream, &got, (plait_span){product.span.buffer, row * side + column, 1}));
    if (got != expected)
        check(plait_fail(PLAIT_ERROR_DATA, "a product has %g for %g", got, expected));
}

static void *use_pool(void *argument) {
    const worker *self = argument;
    for (long i = 0; i < self->leases; i++) {
        plait_lease *lease = NULL;
        check(plait_execution_pool_acquire(self->pool, &lease));
        for (long j = 0; j < self->batch; j++)
            check(plait_matmul_launch_leased(self->matmul, lease, self->products[i], self->a,
                                             self->b, NULL));
        plait_lease_release(lease);
    }
    return NULL;
}

static void run_on_pool(const worker *all, long threads) {
    worker workers[MOST_THREADS];
    for (long i = 0; i < threads; i++) {
        workers[i] = *all;
        workers[i].leases /= threads;
        workers[i].products += i * workers[i].leases;
        if (pthread_create(&workers[i].thread, NULL, use_pool, &workers[i]) != 0)
            fail("cannot start a thread");
    }
    for (long i = 0; i < threads; i++)
        pthread_join(workers[i].thread, NULL);
    while (plait_execution_pool_idle_handle_count(all->pool) <
           plait_execution_pool_handle_count(all->pool))
        nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
}

static void run_on_stream(const worker *all, plait_stream *stream) {
    for (long i = 0; i < all->leases * all->batch; i++)
        check(plait_matmul_launch(all->matmul, stream, all->products[i / all->batch], all->a,
                                  all->b, NULL));
    check(plait_stream_wait(stream));
}

static void run(const worker *all, plait_stream *stream, long threads) {
    if (threads)
        run_on_pool(all, threads);
    else
        run_on_stream(all, stream);
}

static void measure(worker *all, plait_stream *stream, long side, long threads) {
    all->a = make_matrix(stream, side, 0);
    all->b = make_matrix(stream, side, 1);
    all->products = calloc((size_t)all->leases, sizeof *all->products);
    if (!all->products)
        fail("out of memory");
    for (long i = 0; i < all->leases; i++)
        all->products[i] = make_matrix(stream, side, 2);
    rounds timed = {0};
    double started = now();
    run(all, stream, threads);
    double first = now() - started;
    do {
        started = now();
        run(all, stream, threads);
    } while (rounds_add(&timed, started));
    for (long i = 0; i < all->leases; i++) {
        check_product(stream, all->products[i]);
        plait_buffer_release(all->products[i].span.buffer);
    }
    printf("%.9f %.9f\n", first, rounds_median(&timed));
    free(all->products);
    plait_buffer_release(all->a.span.buffer);
    plait_buffer_release(all->b.span.buffer);
}

int main(int count, char **words) {
    long numbers[4] = {0};
    for (int i = 0; i < 4 && count == 6; i++)
        numbers[i] = strtol(words[2 + i], NULL, 10);
    long side = numbers[0], products = numbers[1], threads = numbers[2], batch = numbers[3];
    if (side < 1 || side > 32768 || products < 1 || batch < 1 || threads < 0 ||
        threads > MOST_THREADS || products % batch || (threads && products / batch % threads))
        fail("use: DEVICE SIDE COUNT THREADS BATCH, with COUNT a multiple of THREADS x BATCH");
    plait_device *device = NULL;
    plait_stream *stream = NULL;
    plait_stream_pool *streams = NULL;
    plait_matmul *matmul = NULL;
    check(plait_device_open(words[1], NULL, &device));
    check(plait_stream_create(device, &stream));
    check(plait_matmul_create(device, &matmul));
    worker all = {.matmul = matmul, .leases = products / batch, .batch = batch};
    if (threads) {
        check(plait_stream_pool_create(device, NULL, &streams));
        check(plait_execution_pool_create(streams, NULL, &all.pool));
    }
    measure(&all, stream, side, threads);
    plait_execution_pool_release(all.pool);
    plait_stream_pool_release(streams);
    plait_matmul_release(matmul);
    plait_stream_release(stream);
    plait_device_release(device);
    return 0;
}
