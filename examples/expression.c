/* Computes a * x + tanh(y) in one pass on the best device, where y is one row for all of x's. */
#include <plait/plait.h>

#include <stdio.h>
#include <stdlib.h>

static void check(plait_status status) {
    if (status != PLAIT_OK) {
        fprintf(stderr, "%s\n", plait_last_error());
        exit(1);
    }
}

int main(void) {
    const int16_t counts[2][3] = {{1, 2, 3}, {4, 5, 6}};
    const float expected[2][3] = {{0.5F, 1.7615942F, 0.5F}, {2, 3.2615942F, 2}};
    plait_device *device = NULL;
    plait_array *x = NULL, *y = NULL, *result = NULL;
    check(plait_device_open(NULL, NULL, &device));
    check(plait_array_create_from(device, PLAIT_INT16, PLAIT_SHAPE(2, 3), counts, &x));
    check(PLAIT_ARRAY_LITERAL(device, &y, float, 0, 1, -20));
    check(plait_array_create(device, PLAIT_FLOAT32, PLAIT_SHAPE(2, 3), &result));

    plait_operand operands[] = {plait_operand_float("a", 0.5), plait_operand_array("x", x),
                                plait_operand_array("y", y)};
    check(plait_array_evaluate(NULL, &result, "a * x + tanh(y)", operands, 3));

    float got[2][3];
    check(plait_array_read(result, got, sizeof got));
    int wrong = 0;
    for (int i = 0; i < 6; i++) {
        float error = got[i / 3][i % 3] - expected[i / 3][i % 3];
        wrong += !(error > -1e-6F && error < 1e-6F);
    }
    printf("%s: %s\n", plait_device_describe(device)->id, wrong ? "WRONG" : "right");
    plait_array_release(x);
    plait_array_release(y);
    plait_array_release(result);
    plait_device_release(device);
    return wrong > 0;
}
