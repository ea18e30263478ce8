/* The baseline's vector code against float64, and each device's kernels against that. */
#include "dsp/maths/maths_vector.h"

#include "dsp/maths/maths.plk.h"
#include "support/devices.h"

#include <plait/kernel.h>

#include <math.h>
#include <stdio.h>

enum {
    COUNT = 1 << 16
};

enum {
    RECIPROCAL,
    ROOT,
    LOGARITHM,
    FUNCTIONS
};

/* Row f holds the arguments of function f, and then its results. */
static float table[FUNCTIONS][COUNT];

static float random_power(uint64_t *seed, int least, int most) {
    int exponent = least + (int)(random_bits(seed) % (uint64_t)(most - least + 1));
    return ldexpf(1 + (float)(random_bits(seed) >> 41) * 0x1p-23F, exponent);
}

static void choose_arguments(void) {
    uint64_t seed = 5;
    for (int i = 0; i < COUNT; i++) {
        float sign = i % 3 ? 1 : -1;
        table[RECIPROCAL][i] = sign * random_power(&seed, -125, 124);
        table[ROOT][i] = i % 100 ? random_power(&seed, -126, 127) : (float)-i;
        table[LOGARITHM][i] = i % 2 ? random_power(&seed, -126, 127) : random_power(&seed, -1, 0);
    }
    table[LOGARITHM][0] = 1;
}

static void compute(int i, float results[FUNCTIONS]) {
    results[RECIPROCAL] = vreciprocal(vsplat(table[RECIPROCAL][i]))[0];
    results[ROOT] = vsquare_root(vsplat(table[ROOT][i]))[0];
    results[LOGARITHM] = vlogarithm(vsplat(table[LOGARITHM][i]))[0];
}

static void errors_are_as_stated(void **state) {
    (void)state;
    const double limits[FUNCTIONS] = {0.501, 0.501, 1};
    for (int i = 0; i < COUNT; i++) {
        const double exact[FUNCTIONS] = {1.0 / table[RECIPROCAL][i], sqrt(fmax(table[ROOT][i], 0)),
                                         log((double)table[LOGARITHM][i])};
        float results[FUNCTIONS];
        compute(i, results);
        for (int f = 0; f < FUNCTIONS; f++) {
            double unit = exact[f] == 0 ? 0 : ldexp(1, ilogb(exact[f]) - 23);
            if (!(fabs(results[f] - exact[f]) <= limits[f] * unit))
                fail_msg("function %d of %a is %a, not %a", f, table[f][i], results[f], exact[f]);
        }
    }
}

static void kernels_give_the_same_values(void **state) {
    const test_device *on = *state;
    static char source[sizeof maths_source + 512];
    snprintf(source, sizeof source,
             "%s kernel void all(float *x) { const int N = %d; int i = global_id(0);"
             "x[i] = reciprocal(x[i]);"
             "x[N + i] = square_root(x[N + i]); x[2 * N + i] = logarithm(x[2 * N + i]); }",
             maths_source, COUNT);
    plait_kernel *kernel = NULL;
    assert_ok(plait_kernel_create(on->device, source, "all", NULL, &kernel));
    plait_span span =
        plait_buffer_span(upload(on, PLAIT_FLOAT32, table, sizeof table / sizeof **table));
    plait_argument argument = plait_argument_span(span);
    assert_ok(plait_kernel_launch(kernel, on->stream, plait_kernel_cover(kernel, COUNT, 1, 1),
                                  &argument, 1));
    static float got[FUNCTIONS][COUNT];
    assert_ok(plait_stream_read(on->stream, got, span));
    for (int i = 0; i < COUNT; i++) {
        float results[FUNCTIONS];
        compute(i, results);
        for (int f = 0; f < FUNCTIONS; f++)
            if (got[f][i] != results[f])
                fail_msg("function %d of %a is %a, not %a", f, table[f][i], got[f][i], results[f]);
    }
    plait_buffer_release(span.buffer);
    plait_kernel_release(kernel);
}

int main(void) {
    const struct CMUnitTest on_host[] = {cmocka_unit_test(errors_are_as_stated)};
    const struct CMUnitTest on_devices[] = {cmocka_unit_test(kernels_give_the_same_values)};
    choose_arguments();
    int failed = cmocka_run_group_tests(on_host, NULL, NULL);
    return run_on_devices(on_devices, 1) || failed;
}
