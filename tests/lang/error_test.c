/* Each fault in a source is reported where it is, and no source is too large to be refused. */
#include "support/check.h"

#include "base/integer.h"
#include "lang/lang.h"

#include <stdio.h>
#include <string.h>

/* `@` marks the place that the message must name. */
typedef struct fault {
    const char *source, *words;
} fault;

#define IN(body)                                                                                   \
    "struct S { int a[2]; };\n"                                                                    \
    "kernel void f(const float *in, int *out, int n, S s) {\n    " body "\n}\n"

static const fault faults[] = {
    {"/* \xC3\xA9 */ @$", "unexpected character '$'"},
    {"\n@\xFF", "unexpected byte 0xFF"},
    {"// one\n @/* two", "never closed"},
    {"@#define N 1", "no preprocessor"},
    {"@aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa", "at most 64"},
    {IN("n = @12ab;"), "'12ab' is not a number"},
    {IN("n = @0x;"), "'0x' is not a number"},
    {IN("n = @010;"), "octal"},
    {IN("n = @2147483648;"), "write '2147483648u'"},
    {IN("n = @0x100000000;"), "32 bits"},
    {IN("float x = @1e39;"), "that a float can hold"},
    {IN("float x = @1.2.3;"), "that a float can hold"},

    {"@42", "expected a kernel, helper, struct or constant, found '42'"},
    {"kernel void f() {@", "found the end of the source"},
    {"kernel void other() { {}@", "expected '}'"},
    {"kernel @int f() {}", "expected 'void'"},
    {"int @x = 1;", "must be 'const' or 'constant'"},
    {"const int @a[2] = {1, 2};", "must be a scalar"},
    {"const int A = @group_id(0);", "constant expression"},
    {"const int A = @local_size(0);", "no value outside a kernel"},
    {"const int A = 1, @A = 2;", "'A' is already defined"},
    {"const int @SUBGROUP_SIZE = 1;", "already defined"},
    {"@kernel(64, 32) void f() {}", "1 to 1024 items, not 64 by 32 by 1"},
    {"@kernel(0) void f() {}", "1 to 1024 items"},
    {"kernel(1, 1, 1@, 1) void f() {}", "expected ')'"},
    {"@kernel(48) void f(int *p) { p[0] = subgroup_add(1); }", "whole subgroups of 32"},
    {"kernel void f(float4 @v) {}", "not float4"},
    {"kernel void f(@short s) {}", "only a buffer can hold short"},
    {"kernel void f(bool @*p) {}", "a buffer holds"},
    {"kernel void f(int a, int @a) {}", "already defined"},
    {"kernel void f(int*a,int*b,int*c,int*d,int*e,int*g,int*h,int*i,int*@j) {}", "8 pointers"},
    {"struct S { int a[251]; }; kernel void f(S @s) {}", "at most 1000 bytes"},
    {"struct S { @bool b; };", "not bool"},
    {"struct S { int a, @a; };", "already defined"},
    {"struct S { @S inner; };", "expected a type"},
    {"void g(struct @T t) {}", "the name of a struct"},

    {"int g(int n) { return @g(n); }", "cannot call itself"},
    {"int g(int n) { if (n) return 1; @}", "without returning int"},
    {"void g() { return @1; }", "expected ';'"},
    {"int g() { return@; }", "expected an expression"},
    {"void g() { @shared int a[2]; }", "in the kernel"},
    {"void g() { int x = @later; } const int later = 1;", "'later' is not defined"},
    {"void g(int a) {}" IN("@g();"), "'g' takes 1 argument, not 0"},
    {"void g(int *p) {}" IN("g(@in);"), "'p' must be int *, not float *"},
    {"void g(float *p) {}" IN("g(@in + 1);"), "'p' must be 'const'"},
    {"void g(int a[3]) {}" IN("g(@s.a);"), "must be int[3], not int[2]"},
    {"void g(int a) {}" IN("g(@1.5);"), "only with a cast"},
    {"void g() {}" IN("n @= g();"), "cannot convert void to int"},

    {IN("n = 1 @n = 2;"), "expected ';', found 'n'"},
    {IN("n @+ 1;"), "expected an assignment"},
    {IN("@*out = 1;"), "expected a statement"},
    {IN("int @for;"), "expected a name"},
    {IN("int @n;"), "already defined"},
    {IN("{ int x; } @x = 1;"), "'x' is not defined"},
    {IN("n = @globl_id(0);"), "did you mean 'global_id'?"},
    {IN("n = @1e999d > 0;"), "a double can hold"},
    {IN("n = @9223372036854775808l;"), "does not fit in a long"},
    {IN("n @= 0.5d;"), "only with a cast"},
    {IN("n = (int2(1) @+ 1l).x;"), "no vectors of long"},
    {IN("n = @as_int(1d);"), "cannot take double"},
    {IN("n = @as_long(1.0);"), "cannot take float"},
    {IN("n = @subgroup_add(1l);"), "cannot take long"},
    {IN("@switch (n) {}"), "has no 'switch'"},
    {IN("n = @S;"), "is a struct, not a value"},
    {IN("@f();"), "is a kernel, not a value"},
    {IN("@break;"), "outside any loop"},
    {IN("unroll @while (n) {}"), "expected 'for'"},
    {IN("out[n@++] = 1;"), "a statement of its own"},
    {IN("@int *p = out;"), "only a parameter can be a pointer"},
    {IN("@void x;"), "cannot be void"},
    {IN("const int @x;"), "needs a value"},
    {IN("const int x = n; x@++;"), "is constant"},
    {IN("in[0] @= 1;"), "is constant"},
    {IN("abs(1u + n) @= 1;"), "is constant"},
    {IN("out @= out;"), "only to its elements"},
    {IN("int a[@n];"), "constant expression"},
    {IN("int a[@1 - 1];"), "cannot have 0 elements"},
    {IN("int a[1][1]@[1];"), "two dimensions"},
    {IN("int a[65536][65536@];"), "at most 524288 bytes"},
    {IN("int a[100000], @b[100000];"), "private bytes"},
    {IN("shared int a[100000], @b[100000];"), "shared bytes"},
    {IN("shared int a @= 1;"), "initial value"},
    {IN("shared @bool b;"), "cannot be shared"},
    {IN("int a[2] = {1, 2, @3};"), "too many values for int[2]"},

    {IN("int x = @in[0];"), "float becomes int only with a cast"},
    {IN("n @*= 0.5;"), "only with a cast"},
    {IN("if (@in[0]) {}"), "not a condition"},
    {IN("out[@1.0] = 1;"), "only with a cast"},
    {IN("n = n[@0];"), "cannot index int"},
    {IN("n = s.a[@2];"), "index 2 is outside int[2]"},
    {IN("n = s.@b;"), "S has no member 'b'"},
    {IN("n = int2(1).@z;"), "int2 has no member 'z'"},
    {IN("n = n @/ (1 - 1);"), "division by zero"},
    {IN("n = in[0] @% 2;"), "'%' cannot take float"},
    {IN("n = @-s;"), "'-' cannot take S"},
    {IN("n = int2(1) @< 2;"), "'<' cannot take int2"},
    {IN("n = int2(1) @+ int4(1);"), "cannot combine int2 and int4"},
    {IN("n = n @? s : 1;"), "cannot combine S and int"},
    {IN("n = @(int)s;"), "cannot convert S to int"},
    {IN("int4 v = @int4(1, 2);"), "takes 4 arguments, not 2"},
    {IN("n = @local_id(3);"), "0, 1 or 2"},
    {IN("n = @group_id(n);"), "0, 1 or 2"},
    {IN("@subgroup_add(in[0]);"), "cannot take float"},
    {IN("@subgroup_shuffle(int2(1), 0);"), "cannot take int2"},
    {IN("@atomic_add(in, 0, 1);"), "cannot take float *"},
    {IN("int a[4]; @load4(a, 0);"), "buffers and shared arrays only"},
    {IN("shared int a[2][6]; @load4(a[1], 0);"), "a multiple of 4"},
    {IN("@store2(in, 0, 1);"), "is constant"},

    {IN("if (local_id(0) < n) @barrier();"), "must reach a barrier"},
    {IN("if (global_id(0) >= n) return; @barrier();"), "must reach a barrier"},
    {IN("for (int i = local_id(0); i < n; i++) @barrier();"), "must reach a barrier"},
    {IN("while (n) { @barrier(); if (in[local_id(0)] > 0) break; }"), "must reach a barrier"},
    {IN("while (n) { if (local_id(0)) continue; @barrier(); }"), "must reach a barrier"},
    {IN("if (local_id(0)) n = 1; if (n) @barrier();"), "must reach a barrier"},
    {IN("int i = 0; while (n) { if (i) @barrier(); i = local_id(0); }"), "must reach a barrier"},
    {IN("if (atomic_add(out, 0, 1)) @barrier();"), "must reach a barrier"},
    {"void g() { @barrier(); }" IN("if (subgroup_lane()) g();"), "must reach a barrier"},
};

static void assert_refused(const char *source, const char *words) {
    plait_program_request request = {
        .source = source, .file_name = "a.plk", .kernel_name = "f", .subgroup_size = 32};
    plait_program *program = NULL;
    assert_fails(plait_program_create(&request, &program), PLAIT_ERROR_KERNEL, words);
    assert_null(program);
}

static void faults_are_placed(void **state) {
    (void)state;
    for (size_t i = 0; i < PLAIT_COUNT(faults); i++) {
        const char *marked = faults[i].source, *mark = strchr(marked, '@');
        int line = 1, column = 1;
        for (const char *at = marked; at < mark; at++) {
            line += *at == '\n';
            column = *at == '\n' ? 1 : column + (*at != '\xA9');
        }
        char source[256], place[32];
        snprintf(source, sizeof source, "%.*s%s", (int)(mark - marked), marked, mark + 1);
        snprintf(place, sizeof place, "a.plk:%d:%d: ", line, column);
        assert_refused(source, faults[i].words);
        if (strncmp(plait_last_error(), place, strlen(place)) != 0)
            fail_msg("expected %sin %s, but got %s", place, marked, plait_last_error());
    }
}

/* `#` in the repeated part stands for the count so far, and `$` for one more. */
typedef struct excess {
    const char *start, *repeated;
    int count;
    const char *words;
} excess;

static void excesses_are_refused(void **state) {
    (void)state;
    static const excess excesses[] = {
        {"", " ", 2 << 20, "longer than"},
        {"const int a = ", "(", 100000, "nested"},
        {"const int a = ", "~", 100000, "nested"},
        {"const int a = ", "(int)", 100000, "nested"},
        {"const int a = ", "1 ? 1 : ", 100000, "nested"},
        {"const int a = ", "abs(", 100000, "nested"},
        {"void g() ", "{", 100000, "nested"},
        {"void g(int n) { ", "if (n) n++; else ", 1000, "nested"},
        {"void g(int n) { ", "if (n) return; ", 1000, "nested"},
        {"void g(int n) { n = ", "n + ", 100000, "nested"},
        {"void g() { ", "int a#; ", 2000, "names are in scope"},
        {"struct S { ", "int a#; ", 2000, "fields"},
        {"void g(", "int a#, ", 100, "parameters"},
        {"void g() { min(", "1, ", 100, "arguments"},
        {"void g0() {}", "void g$() { g#(); g#(); }", 40, "once its helpers are inlined"},
        {"void g0() {}", "void g$() { g#(); }", 200, "nested"},
        {"struct S0 { int a; };", "struct S$ { S# a, b; };", 40, "bytes"},
    };
    for (size_t i = 0; i < PLAIT_COUNT(excesses); i++) {
        plait_text source = {0};
        plait_text_append(&source, excesses[i].start);
        for (int count = 0; count < excesses[i].count; count++) {
            for (const char *at = excesses[i].repeated; *at; at++) {
                if (*at == '#' || *at == '$')
                    plait_text_format(&source, "%d", count + (*at == '$'));
                else
                    plait_text_append_bytes(&source, at, 1);
            }
        }
        assert_refused(source.data, excesses[i].words);
        plait_text_release(&source);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(faults_are_placed),
        cmocka_unit_test(excesses_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
