/* Every construct and built-in of the language, on every device, against plain C. */
#include "sources.h"
#include "support/devices.h"

#include "base/integer.h"
#include "runtime/device.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    ITEMS = 256,
    WIDTH = 32,
    GROUP = 64,
    POISON = 0x5A5A5A5A
};

static int32_t a[2 * ITEMS];
static float x[2 * ITEMS];
static int subgroup_size;

static void make_inputs(void) {
    uint64_t seed = 1;
    for (int i = 0; i < 2 * ITEMS; i++) {
        a[i] = (int32_t)random_bits(&seed) >> (i % 4 * 8);
        x[i] = 20 * random_float(&seed);
    }
    /* The kernels hold these as constants too. */
    static const int32_t integers[][2] = {{INT32_MAX, 35}, {INT32_MIN, -7}, {-1234567, 0}};
    static const float floats[][2] = {{2.5F, -0.7F}, {-3.5F, 17.3F}};
    for (int i = 0; i < 6; i++) {
        for (int k = 0; k < 2; k++) {
            a[k * ITEMS + i] = integers[i % 3][k];
            x[k * ITEMS + i] = floats[i % 2][k];
        }
    }
}

static int64_t bits(float value) {
    int32_t result;
    memcpy(&result, &value, sizeof result);
    return result;
}

static float from_bits(int64_t value) {
    float result;
    memcpy(&result, &(uint32_t){(uint32_t)value}, sizeof result);
    return result;
}

/* Each of these computes the row of item `i`. Only the low 32 bits of a result count. */

static void integers(int i, int64_t *row) {
    int64_t p = a[i], q = a[ITEMS + i], u = (uint32_t)p, v = (uint32_t)q;
    int64_t ones = 0, zeros = 32;
    for (int bit = 0; bit < 32; bit++) {
        ones += u >> bit & 1;
        zeros -= v >> bit != 0;
    }
    row[0] = p + q;
    row[1] = -3 * q;
    row[2] = p * q;
    row[3] = q ? p / q : 0;
    row[4] = q ? p % q : 0;
    row[5] = v ? u / v + u % v : 1;
    row[6] = (p & q) | (~p ^ 0x0F0F0F0F);
    row[7] = u << v % 32;
    row[8] = p >> v % 32;
    row[9] = u >> v % 32;
    row[10] = (p < q) + 2 * (p <= q) + 4 * (p > q) + 8 * (p >= q) + 16 * (p == q) + 32 * (u < v);
    row[11] = (p && q) + 2 * (p > 0 || q > 0) + 4 * !p + 8 * (p != INT32_MAX);
    row[12] = -llabs(p - q);
    row[13] = plait_min(u, v) - plait_max(u, 7);
    row[14] = plait_clamp(p, -100, 100) + llabs(q) + u;
    row[15] = ones + 64 * zeros;
    row[16] = (int8_t)p + (uint8_t)p + (int16_t)q + (uint16_t)q;
    row[17] = bits((float)p);
    row[18] = bits((float)u);
    row[19] = 4000000000;
    row[20] = ((((int32_t)((((p + q) * 3 - 7) ^ q) * 8) >> 1) | 9) & ~2) / 5 % 1000 + 1;
    row[21] = q & 1 ? -p : p;
    row[22] = 0;
    row[23] = q & 1 ? u / UINT32_MAX + 3 * (u % UINT32_MAX) : u;
}

static void floats(int i, int64_t *row) {
    float p = x[i], q = x[ITEMS + i];
    row[0] = bits(p + q);
    row[1] = bits(-p - q);
    row[2] = bits(p * q + 0.1F);
    row[3] = bits(fmaf(p, q, 0.1F));
    row[4] = bits((p + 1e6F) - 1e6F);
    row[5] = bits(fminf(p, q)) ^ bits(fmaxf(p, 2));
    row[6] = bits(fminf(fmaxf(p, -1.5F), 3)) + bits(fabsf(q));
    row[7] = (int)floorf(p) + 1000 * (int)ceilf(q);
    row[8] = (int)rintf(p) + 1000 * (int)q;
    row[9] = (int)p + (int)fabsf(q) + (int)(p * 1000);
    row[10] = (p < q) + 2 * (p >= q) + 4 * (p != q) + 8 + 16 * (p != 0);
    row[11] = bits(from_bits(bits(p) + 1) * 3);
    row[12] = bits(p > 0 ? 1 : q);
}

static void inexact(int i, int64_t *row) {
    double v = fabsf(x[i]) / 16 + 0.5F;
    const double results[] = {sqrt(v), exp(v), log(v), sin(v), cos(v), tanh(v), pow(v, 1.5), 3 / v};
    for (size_t k = 0; k < PLAIT_COUNT(results); k++)
        row[k] = bits((float)results[k]);
}

static void vectors(int i, int64_t *row) {
    const float *f = &x[i & ~3], g[] = {f[3], f[2], 1, (float)(a[i] & 7)};
    for (int k = 0; k < 4; k++) {
        int64_t n = a[(i & ~3) + (k == 1 ? 0 : k)];
        n += (int32_t)(3 * n) >> 2;
        row[k] = bits(f[k] * g[k] + 1.5F);
        row[4 + k] = bits(fmaf(f[k], 2, -g[k]));
        row[8 + k] = (int)fmaxf(fminf(f[k], g[k]), -2);
        row[12 + k] = i & 1 ? n ^ (k == 1 ? 5 : 0) : i;
        row[20 + k] = bits(f[k] * f[k] + (k & 1 ? g[k] : -g[k]));
    }
    for (int k = 0; k < 2; k++) {
        row[16 + k] = bits(x[(i | 1) - k]);
        row[18 + k] = i & 1 ? (uint32_t)a[i] / 2 : (uint32_t)k;
    }
}

static int first_multiple(int start, int of) {
    if (of == 0)
        return -1;
    for (int step = 0; step < 6; step++)
        if ((start + step) % of == 0)
            return step / 2 * 10 + step % 2;
    return start % 4 == 3 ? -2 : start % 2 ? 0 : start;
}

static void control(int i, int64_t *row) {
    int n = a[i] & 15;
    row[0] = 0xB6D & ((1 << n) - 1);
    row[1] = first_multiple(i, n);
    row[2] = (n > 7 && n & 1) + 2 * (n > 3);
    row[3] = n & 2 ? 5 : 6;
    row[4] = 0;
    row[5] = (n > 7) + (n <= 3) + (n >> 1 & 1) + 1;
    for (int k = 0; k < n; k += 2) {
        row[4] += k == 4 ? 0 : k;
        row[5] += 2;
    }
    if (n >= 8)
        row[6] = 1;
    for (int k = 0; k < 3 && n != 5; k++)
        row[7 + k] = k;
}

static void aggregates(int i, int64_t *row) {
    int by = a[i] & 255;
    row[0] = (i & 1 ? i : 1) + by;
    row[1] = (i & 1 ? 0 : 2) - by;
    row[2] = i & 2 ? row[0] : 0;
    row[3] = 5;
    row[4] = 104;
    row[5] = i % 3 == 1 && by % 4 == 2 ? 7 : 0;
    row[6] = 66;
}

/* What the `count` values of `a` come to, in the run of that length which holds `i`. */
typedef struct summary {
    int64_t sum, least, most, least_bits, most_bits, all, any, odd;
} summary;

static summary summarise(int i, int count) {
    summary of = {.least = INT32_MAX, .most = INT32_MIN, .least_bits = UINT32_MAX, .all = -1};
    for (int k = i - i % count; k < i - i % count + count; k++)
        of = (summary){.sum = of.sum + a[k],
                       .least = plait_min(of.least, a[k]),
                       .most = plait_max(of.most, a[k]),
                       .least_bits = plait_min(of.least_bits, (uint32_t)a[k]),
                       .most_bits = plait_max(of.most_bits, (uint32_t)a[k]),
                       .all = of.all & a[k],
                       .any = of.any | a[k],
                       .odd = of.odd ^ a[k]};
    return of;
}

static void barriers(int i, int64_t *row) {
    int group = i / GROUP, lane = i % GROUP, sum = 0;
    if (group == 3)
        return;
    row[0] = summarise(i, GROUP).sum;
    row[1] = a[i];
    for (int iteration = 0; iteration <= group; iteration++) {
        sum = GROUP * (GROUP - 1) / 2 + GROUP * iteration;
        row[1] += sum + (lane % 2 == 0);
    }
    row[2] = sum + i - lane;
    row[3] = sum;
    for (int k = 0; k < 4; k++)
        row[4 + k] = bits(x[i - lane + 4 * (15 - lane / 4) + k]);
    row[8] = lane / 4 + row[0];
}

static void atomics(int i, int64_t *row) {
    summary of = summarise(i, GROUP);
    const int64_t cells[] = {GROUP, plait_min(of.least, 0), plait_max(of.most, 0), of.sum};
    const int64_t words[] = {of.least_bits, of.all | 0xF0F0, of.most_bits, of.any & 0xF0F0, of.odd};
    const int64_t results[] = {1,       cells[i % 4], words[i % GROUP % 5], 11, 5, -12 - 10,
                               -20 + 6, 15 + 13};
    memcpy(row, results, sizeof results);
    if (i == ITEMS - 1)
        row[8] += ITEMS * (ITEMS - 1) / 2;
}

static void subgroups(int i, int64_t *row) {
    int size = subgroup_size, lane = i % size, first = i - lane;
    row[0] = summarise(i ^ (GROUP - 1), size).sum;
    if (i / size % 3 == 2)
        return;
    summary of = summarise(i, size);
    row[1] = lane;
    row[2] = of.least;
    row[3] = of.most;
    row[4] = of.least_bits + of.most_bits;
    row[5] = a[first + (lane + 3) % size];
    row[6] = bits(x[first + (lane ^ 5) % size]);
    bool any = false, all = true;
    row[8] = 0;
    for (int k = first; k < first + size; k++) {
        any |= k % 50 == 0;
        all &= k % 70 != 0;
        row[8] = plait_max(row[8], (int64_t)(a[k] & 7) * (k % 5));
    }
    row[7] = any + 2 * all;
}

typedef struct row_case {
    const char *kernel;
    void (*compute)(int i, int64_t *row);
    float tolerance; /* if not 0, the results are floats */
} row_case;

static void run(const test_device *on, const char *name, int32_t *out) {
    for (int i = 0; i < ITEMS * WIDTH; i++)
        out[i] = POISON;
    plait_kernel *kernel = create_kernel(on->device, "rows.plk", name);
    plait_buffer *buffers[] = {upload(on, PLAIT_INT32, a, PLAIT_COUNT(a)),
                               upload(on, PLAIT_FLOAT32, x, PLAIT_COUNT(x)),
                               upload(on, PLAIT_INT32, out, (int64_t)ITEMS * WIDTH)};
    plait_argument arguments[3];
    for (int i = 0; i < 3; i++)
        arguments[i] = plait_argument_span(plait_buffer_span(buffers[i]));
    assert_ok(
        plait_kernel_launch(kernel, on->stream, (plait_grid){ITEMS / GROUP, 1, 1}, arguments, 3));
    assert_ok(plait_stream_read(on->stream, out, plait_buffer_span(buffers[2])));
    for (int i = 0; i < 3; i++)
        plait_buffer_release(buffers[i]);
    plait_kernel_release(kernel);
}

static void check(const test_device *on, const row_case *of) {
    static int32_t out[ITEMS * WIDTH];
    subgroup_size = on->device->facts.subgroup_size;
    run(on, of->kernel, out);
    for (int i = 0; i < ITEMS; i++) {
        int64_t row[WIDTH];
        for (int k = 0; k < WIDTH; k++)
            row[k] = POISON;
        of->compute(i, row);
        for (int k = 0; k < WIDTH; k++) {
            int32_t got = out[i * WIDTH + k], expected = (int32_t)row[k];
            if (got != expected && !(fabsf(from_bits(got) - from_bits(expected)) < of->tolerance))
                fail_msg("%s: result %d of item %d is 0x%08X, not 0x%08X", of->kernel, k, i,
                         (unsigned)got, (unsigned)expected);
        }
    }
}

static void kernels_agree_with_c(void **state) {
    /* WebGPU allows the most error: 2^-11 in a sine or cosine. */
    static const row_case cases[] = {
        {"integers", integers, 0}, {"floats", floats, 0},   {"inexact", inexact, 0x1p-11F},
        {"vectors", vectors, 0},   {"control", control, 0}, {"aggregates", aggregates, 0},
        {"barriers", barriers, 0}, {"atomics", atomics, 0}, {"subgroups", subgroups, 0},
    };
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++)
        check(*state, &cases[i]);
}

static void the_cpu_emulates_subgroups(void **state) {
    (void)state;
    static const char *const sizes[] = {"8", "32", "64"};
    for (size_t i = 0; i < PLAIT_COUNT(sizes); i++) {
        test_device on = {0};
        setenv("PLAIT_CPU_SUBGROUP_SIZE", sizes[i], 1);
        assert_ok(plait_device_open("cpu", NULL, &on.device));
        unsetenv("PLAIT_CPU_SUBGROUP_SIZE");
        assert_ok(plait_stream_create(on.device, &on.stream));
        check(&on, &(row_case){"subgroups", subgroups, 0});
        assert_int_equal(subgroup_size, strtol(sizes[i], NULL, 10));
        close_device(&on);
    }
}

int main(void) {
    const struct CMUnitTest everywhere[] = {cmocka_unit_test(kernels_agree_with_c)};
    const struct CMUnitTest once[] = {cmocka_unit_test(the_cpu_emulates_subgroups)};
    make_inputs();
    int failures = run_on_devices(everywhere, PLAIT_COUNT(everywhere));
    return failures + cmocka_run_group_tests(once, NULL, NULL);
}
