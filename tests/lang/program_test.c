/* Signatures, constants, and what is left of a kernel once they are fixed. */
#include "sources.h"
#include "support/check.h"

#include "base/integer.h"
#include "lang/lang.h"

#include <fenv.h>
#include <math.h>
#include <string.h>

static plait_program *create(const char *source, const char *name, const plait_constant *constant) {
    plait_program_request request = {.source = source,
                                     .file_name = "a.plk",
                                     .kernel_name = name,
                                     .constants = constant,
                                     .constant_count = constant != NULL,
                                     .subgroup_size = 32};
    plait_program *program = NULL;
    assert_ok(plait_program_create(&request, &program));
    return program;
}

static void the_signature_describes_the_launch(void **state) {
    (void)state;
    plait_program *program =
        create("struct S { int a[3]; };"
               "kernel(SUBGROUP_SIZE, 2) void f(bool b, const short *in, S s, float *out, uint u) {"
               "    shared float a[5], c[2][4];"
               "}",
               "f", NULL);
    static const plait_parameter expected[] = {
        {"b", "bool", PLAIT_PARAMETER_BOOL, PLAIT_DTYPE_NONE, false, 24, 4},
        {"in", "const short *", PLAIT_PARAMETER_POINTER, PLAIT_INT16, false, 28, 8},
        {"s", "S", PLAIT_PARAMETER_STRUCT, PLAIT_DTYPE_NONE, false, 36, 12},
        {"out", "float *", PLAIT_PARAMETER_POINTER, PLAIT_FLOAT32, true, 48, 8},
        {"u", "uint", PLAIT_PARAMETER_UINT, PLAIT_DTYPE_NONE, false, 56, 4},
    };
    const plait_signature *signature = plait_program_signature(program);
    assert_string_equal(signature->name, "f");
    assert_memory_equal(signature->group_size, ((int[]){32, 2, 1}), sizeof(int[3]));
    assert_int_equal(signature->launch_bytes, 60);
    assert_int_equal(signature->shared_bytes, 64);
    assert_int_equal(signature->parameter_count, PLAIT_COUNT(expected));
    for (size_t i = 0; i < PLAIT_COUNT(expected); i++) {
        const plait_parameter *got = &signature->parameters[i];
        assert_string_equal(got->name, expected[i].name);
        assert_string_equal(got->type_name, expected[i].type_name);
        assert_true(got->kind == expected[i].kind && got->dtype == expected[i].dtype);
        assert_true(got->writable == expected[i].writable);
        assert_true(got->offset == expected[i].offset && got->size == expected[i].size);
    }
    plait_program_release(program);
}

static const char adjustable[] =
    "constant int COUNT = 2;"
    "constant uint BITS = 1;"
    "constant bool FAST = false;"
    "constant float GAIN = 1.0 / 3;"
    "const int TWICE = COUNT > 0 ? max(2 * COUNT, 4) : 1 / (COUNT + 1);"
    "float pick(bool fast, float x) {"
    "    if (fast) return sqrt(x);"
    "    return x * 11111;"
    "}"
    "kernel(TWICE) void first(float *p) {"
    "    int a[2];"
    "    if (COUNT == 9) a[COUNT] = 22222;"
    "    p[0] = pick(FAST, p[1]) * GAIN + (FAST && p[2] > 77777);"
    "}"
    "kernel(COUNT) void second(float *p) { p[0] /= p[1]; }";

static bool emits_in(plait_dialect dialect, const plait_program *program, const char *words) {
    plait_text text = {0};
    assert_ok(plait_program_emit(program, dialect, &text));
    bool found = strstr(text.data, words) != NULL;
    plait_text_release(&text);
    return found;
}

static bool emits(const plait_program *program, const char *words) {
    return emits_in(PLAIT_DIALECT_CUDA, program, words);
}

/* Lavapipe keeps the order without being asked, so only the text can show this. */
static void a_barrier_orders_reads_before_later_writes(void **state) {
    (void)state;
    static const char source[] =
        "kernel void in_place(int *x) {"
        "    int mine = x[local_id(0) ^ 64]; barrier(); x[local_id(0)] = mine;"
        "}"
        "kernel void apart(int *x, const int *y) {"
        "    int mine = y[local_id(0) ^ 64]; barrier(); x[local_id(0)] = mine;"
        "}";
    plait_program *in_place = create(source, "in_place", NULL),
                  *apart = create(source, "apart", NULL);
    assert_true(emits_in(PLAIT_DIALECT_WGSL, in_place, "storageBarrier"));
    assert_false(emits_in(PLAIT_DIALECT_WGSL, apart, "storageBarrier"));
    plait_program_release(in_place);
    plait_program_release(apart);
}

static void constants_choose_the_code(void **state) {
    (void)state;
    plait_program *usual = create(adjustable, "first", NULL);
    plait_program *fast = create(adjustable, "first", &(plait_constant){"FAST", 1});
    plait_program *loud = create(adjustable, "first", &(plait_constant){"GAIN", 44444});
    plait_program *none = create(adjustable, "first", &(plait_constant){"COUNT", 0});
    plait_program *second = create(adjustable, "second", NULL);
    assert_true(emits(usual, "11111") && !emits(usual, "22222") && !emits(usual, "77777"));
    assert_true(!emits(fast, "11111") && emits(fast, "77777"));
    assert_true(emits(loud, "44444"));
    assert_int_equal(plait_program_signature(usual)->group_size[0], 4);
    assert_int_equal(plait_program_signature(none)->group_size[0], 1);
    assert_false(plait_program_signature(usual)->inexact);
    assert_true(plait_program_signature(fast)->inexact);
    assert_true(plait_program_signature(second)->inexact);
    plait_program *programs[] = {usual, fast, loud, none, second};
    for (size_t i = 0; i < PLAIT_COUNT(programs); i++)
        plait_program_release(programs[i]);
}

static void folding_ignores_the_callers_rounding(void **state) {
    (void)state;
    fesetround(FE_DOWNWARD);
    plait_program *program = create(adjustable, "first", NULL);
    bool rounded_up = emits(program, "0.333333343");
    assert_int_equal(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
    assert_true(rounded_up);
    plait_program_release(program);
}

static void wrong_requests_are_refused(void **state) {
    (void)state;
    static const struct {
        const char *kernel;
        plait_constant constant;
        const char *words;
    } cases[] = {
        {"frist", {"COUNT", 1}, "no kernel 'frist'; did you mean 'first'?"},
        {"pick", {"COUNT", 1}, "no kernel 'pick'"},
        {"first", {"COUTN", 1}, "no constant 'COUTN'; did you mean 'COUNT'?"},
        {"first", {"TWICE", 1}, "no constant 'TWICE'"},
        {"first", {"SUBGROUP_SIZE", 1}, "no constant 'SUBGROUP_SIZE'"},
        {"first", {"COUNT", 1.5}, "int, which cannot hold 1.5"},
        {"first", {"COUNT", 0x1p31}, "cannot hold"},
        {"first", {"BITS", -1}, "cannot hold"},
        {"first", {"FAST", 2}, "cannot hold"},
        {"first", {"GAIN", 1e39}, "cannot hold"},
        {"first", {"GAIN", NAN}, "cannot hold"},
    };
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        plait_program_request request = {.source = adjustable,
                                         .file_name = "a.plk",
                                         .kernel_name = cases[i].kernel,
                                         .constants = &cases[i].constant,
                                         .constant_count = 1,
                                         .subgroup_size = 1};
        plait_program *program = NULL;
        assert_fails(plait_program_create(&request, &program), PLAIT_ERROR_ARGUMENT,
                     cases[i].words);
    }
}

static void a_dialect_refuses_subgroups_that_it_lacks(void **state) {
    (void)state;
    plait_program *program = create("kernel void f(int *p) { p[0] = subgroup_add(1); }", "f", NULL);
    plait_text text = {0};
    assert_fails(plait_program_emit(program, PLAIT_DIALECT_OPENCL, &text), PLAIT_ERROR_UNSUPPORTED,
                 "no subgroups of 32");
    plait_program_release(program);
}

static void kernels_are_listed(void **state) {
    (void)state;
    plait_text names = {0};
    assert_ok(plait_source_list_kernels(adjustable, "a.plk", &names));
    assert_string_equal(names.data, "first\nsecond\n");
    assert_fails(plait_source_list_kernels("kernel void f() { x = 1; }", "a.plk", &names),
                 PLAIT_ERROR_KERNEL, "a.plk:1:19: ");
    plait_text_release(&names);
}

static int built_in_kernels;

static void check_exact(const char *path, const char *source) {
    if (!strstr(path, "/generated/"))
        return;
    plait_text names = {0};
    assert_ok(plait_source_list_kernels(source, path, &names));
    for (char *rest = names.data; rest && *rest; built_in_kernels++) {
        plait_program *program = create(source, strsep(&rest, "\n"), NULL);
        const plait_signature *signature = plait_program_signature(program);
        if (signature->inexact)
            fail_msg("%s: devices may round '%s' differently", path, signature->name);
        plait_program_release(program);
    }
    plait_text_release(&names);
}

static void built_in_kernels_are_exact(void **state) {
    (void)state;
    for_each_source(check_exact);
    assert_true(built_in_kernels > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_signature_describes_the_launch),
        cmocka_unit_test(a_barrier_orders_reads_before_later_writes),
        cmocka_unit_test(constants_choose_the_code),
        cmocka_unit_test(folding_ignores_the_callers_rounding),
        cmocka_unit_test(wrong_requests_are_refused),
        cmocka_unit_test(a_dialect_refuses_subgroups_that_it_lacks),
        cmocka_unit_test(kernels_are_listed),
        cmocka_unit_test(built_in_kernels_are_exact),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
