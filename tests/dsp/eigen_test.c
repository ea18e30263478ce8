#include <plait/eigen.h>

#include "support/check.h"

#include <math.h>

enum {
    SIZE = 23
};

static double dot(const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < SIZE; i++)
        sum += a[i] * b[i];
    return sum;
}

static void check_scale(double scale) {
    double whole[SIZE][SIZE], lower[SIZE][SIZE], values[SIZE];
    uint64_t seed = 1;
    for (int i = 0; i < SIZE; i++)
        for (int j = 0; j <= i; j++) {
            whole[i][j] = whole[j][i] = i < 3 ? (float)(i == j) : random_float(&seed);
            lower[j][i] = NAN;
            lower[i][j] = scale * whole[i][j];
        }
    assert_ok(plait_eigen_decompose(*lower, SIZE, values, *lower, (plait_observer){0}));
    for (int k = 0; k < SIZE; k++) {
        const double *vector = lower[k];
        double least = 0, most = 0;
        for (int i = 0; i < SIZE; i++) {
            assert_true(fabs(dot(whole[i], vector) - values[k] / scale * vector[i]) < 1e-13);
            assert_true(fabs(dot(lower[i], vector) - (i == k)) < 1e-13);
            least = fmin(least, vector[i]);
            most = fmax(most, vector[i]);
        }
        assert_true(most >= -least && (k == 0 || values[k] <= values[k - 1]));
    }
}

static void gives_ordered_upright_vectors_at_any_scale(void **state) {
    (void)state;
    check_scale(1);
    check_scale(1e-200);
    check_scale(1e200);
}

static void keeps_the_axes_of_zeros_and_refuses_infinity(void **state) {
    (void)state;
    double matrix[] = {0, 0, 0, 0}, values[2], vectors[4];
    plait_observer nobody = {0};
    assert_ok(plait_eigen_decompose(matrix, 2, values, vectors, nobody));
    assert_true(values[0] == 0 && values[1] == 0 && vectors[0] == 1 && vectors[3] == 1);
    matrix[2] = INFINITY;
    assert_fails(plait_eigen_decompose(matrix, 2, values, vectors, nobody), PLAIT_ERROR_DATA,
                 "row 1, column 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_ordered_upright_vectors_at_any_scale),
        cmocka_unit_test(keeps_the_axes_of_zeros_and_refuses_infinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
