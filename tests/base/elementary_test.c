#include "base/elementary.h"

#include "support/check.h"

#include <math.h>

#define LONG_PI 3.14159265358979323846264338327950288L

static void check_near(double got, long double exact, long double scale) {
    assert_true(fabsl(got - exact) <= 0x1p-50L * scale);
}

static void agree_with_long_double(void **state) {
    (void)state;
    for (int i = -5000; i <= 5000; i++) {
        double x = i * 0.00137, wide = i * 0.139;
        check_near(plait_sin_pi(x), sinl(LONG_PI * x), 1);
        check_near(plait_cos_pi(x), cosl(LONG_PI * x), 1);
        check_near(plait_exp(wide), expl(wide), expl(wide));
        check_near(plait_log(exp(wide)), logl(exp(wide)), fabs(wide));
        check_near(plait_pow(3.7, x), powl(3.7, x), 10 * powl(3.7, x));
    }
}

static void exact_values(void **state) {
    (void)state;
    assert_true(plait_sin_pi(7) == 0 && plait_cos_pi(-2.5) == 0);
    assert_true(plait_exp(0) == 1 && plait_exp(-1e9) == 0 && isinf(plait_exp(1e9)));
    assert_true(plait_log(1) == 0 && plait_pow(0, 1.3) == 0 && plait_bessel_i0(0) == 1);
}

/* I0(x) is the mean of exp(x cos t), to which the trapezoidal rule converges very fast. */
static void bessel_is_its_integral(void **state) {
    (void)state;
    for (int x = 1; x < 60; x += 3) {
        long double sum = 0;
        for (int i = 0; i < 256; i++)
            sum += expl(x * cosl(LONG_PI * i / 128));
        check_near(plait_bessel_i0(x), sum / 256, 4 * sum / 256);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(agree_with_long_double),
                                       cmocka_unit_test(exact_values),
                                       cmocka_unit_test(bessel_is_its_integral)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
