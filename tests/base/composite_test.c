/* Composite types, against the C compiler's own layout. */
#include "support/check.h"

#include "base/integer.h"

#include <plait/composite.h>

typedef struct particle {
    bool alive;
    plait_complex64 phase;
    float position[3];
    plait_float16 mass;
    double time;
    uint8_t kind;
} particle;

static plait_dtype array_of(plait_dtype element, int64_t count) {
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    assert_ok(plait_dtype_define_array(element, count, &dtype));
    return dtype;
}

static plait_dtype holder_of(plait_dtype member, bool zero_is_invalid) {
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    const plait_field fields[] = {{"tag", PLAIT_INT8, 0}, {"member", member, 0}};
    assert_ok(plait_dtype_define_struct(
        "holder", fields, 2, PLAIT_STRUCT_OPTIONS(.zero_is_invalid = zero_is_invalid), &dtype));
    return dtype;
}

static void lays_structs_out_as_c_does(void **state) {
    (void)state;
    const plait_field fields[] = {PLAIT_FIELD(particle, alive),
                                  PLAIT_FIELD(particle, phase),
                                  PLAIT_FIELD_AS(particle, position, array_of(PLAIT_FLOAT32, 3)),
                                  PLAIT_FIELD(particle, mass),
                                  PLAIT_FIELD(particle, time),
                                  PLAIT_FIELD(particle, kind)};
    plait_dtype checked = PLAIT_DTYPE_NONE, computed = PLAIT_DTYPE_NONE;
    assert_ok(plait_dtype_define_struct("particle", fields, PLAIT_COUNT(fields), NULL, &computed));
    assert_ok(plait_dtype_define_struct("particle", fields, PLAIT_COUNT(fields),
                                        PLAIT_STRUCT_OPTIONS(.host_bytes = sizeof(particle)),
                                        &checked));
    assert_int_equal(checked, computed);
    assert_int_equal(plait_dtype_size(computed), sizeof(particle));
    assert_int_equal(plait_dtype_alignment(computed), alignof(particle));
    for (size_t i = 0; i < PLAIT_COUNT(fields); i++) {
        assert_string_equal(plait_dtype_field(computed, i)->name, fields[i].name);
        assert_int_equal(plait_dtype_field(computed, i)->offset, fields[i].offset);
    }
    assert_null(plait_dtype_field(computed, PLAIT_COUNT(fields)));

    plait_dtype grid = array_of(array_of(computed, 3), 2);
    assert_string_equal(plait_dtype_name(grid), "particle[2][3]");
    assert_int_equal(plait_dtype_size(grid), sizeof(particle[2][3]));
    assert_int_equal(plait_dtype_element(plait_dtype_element(grid)), computed);
}

static void refuses_a_layout_that_no_device_has(void **state) {
    (void)state;
    typedef struct loose {
        float gain;
        float _Complex value;
    } loose;
    const plait_field fields[] = {PLAIT_FIELD(loose, gain), PLAIT_FIELD(loose, value)};
    const plait_struct_options *options = PLAIT_STRUCT_OPTIONS(.host_bytes = sizeof(loose));
    plait_dtype dtype = PLAIT_INT8;
    assert_fails(plait_dtype_define_struct("loose", fields, 2, options, &dtype),
                 PLAIT_ERROR_ARGUMENT,
                 "'value' of struct 'loose' is at byte 4, and a device has it at 8");
    assert_int_equal(dtype, PLAIT_DTYPE_NONE);
    assert_fails(plait_dtype_define_struct("loose", fields, 1, options, &dtype),
                 PLAIT_ERROR_ARGUMENT, "has 12 bytes, and on a device 4");
}

static void derives_whether_zero_is_valid(void **state) {
    (void)state;
    plait_dtype plain = holder_of(PLAIT_INT32, false), handle = holder_of(PLAIT_INT32, true);
    assert_true(plait_dtype_is_zeroable(holder_of(array_of(plain, 2), false)));
    assert_false(plait_dtype_is_zeroable(handle));
    assert_false(plait_dtype_is_zeroable(holder_of(array_of(handle, 2), false)));
    assert_false(plait_dtype_is_zeroable(PLAIT_DTYPE_NONE));
}

static void refuses_wrong_definitions(void **state) {
    (void)state;
    const plait_status wrong = PLAIT_ERROR_ARGUMENT;
    const plait_field fields[] = {{"x", PLAIT_INT8, 0}, {"x", PLAIT_INT8, 0}, {"y", 99, 0}};
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    assert_fails(plait_dtype_define_array(PLAIT_INT8, 0, &dtype), wrong, "not 0");
    assert_fails(plait_dtype_define_array(PLAIT_INT64, INT64_MAX, &dtype), wrong, "1 to 134217728");
    assert_fails(plait_dtype_define_array(PLAIT_LAST_COMPOSITE, 1, &dtype), wrong, "not a type");
    assert_fails(plait_dtype_define_struct("s", fields, 0, NULL, &dtype), wrong, "a field");
    assert_fails(plait_dtype_define_struct("s", fields, 2, NULL, &dtype), wrong, "two fields");
    assert_fails(plait_dtype_define_struct("s", fields + 1, 2, NULL, &dtype), wrong, "field 1");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lays_structs_out_as_c_does),
        cmocka_unit_test(refuses_a_layout_that_no_device_has),
        cmocka_unit_test(derives_whether_zero_is_valid),
        cmocka_unit_test(refuses_wrong_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
