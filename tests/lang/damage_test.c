/* Fuzzes the parser: a mutated source must be accepted or refused, and never crash. It finds most
 * under the sanitizers. PLAIT_TEST_SEED picks other mutations. */
#include "sources.h"
#include "support/check.h"

#include "base/integer.h"
#include "lang/lang.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    ATTEMPTS = 200 /* for each file */
};

static uint64_t seed = 1;
static int accepted, refused;

static size_t below(size_t limit) {
    return (size_t)(random_bits(&seed) % limit);
}

typedef struct piece {
    size_t start, length;
} piece;

/* A whole word, or one other character. */
static piece pick(const char *source) {
    piece chosen;
    do
        chosen = (piece){below(strlen(source)), 1};
    while (source[chosen.start] == ' ');
    if (!isalnum((unsigned char)source[chosen.start]))
        return chosen;
    while (chosen.start > 0 && isalnum((unsigned char)source[chosen.start - 1]))
        chosen.start--;
    while (isalnum((unsigned char)source[chosen.start + chosen.length]))
        chosen.length++;
    return chosen;
}

/* Mostly puts one word in the place of another, since that gets past the grammar to the types. */
static plait_text damage(const char *source) {
    static const char *const oddities[] = {
        "",     "barrier()", "float4(1)", "0", "-1", "2147483647", "(1, 2)",
        "void", "1e38",      "return;",   "{", "[",  "false",      "const"};
    piece old = pick(source), other = pick(source);
    plait_text text = {0};
    plait_text_append_bytes(&text, source, old.start);
    size_t kind = below(16);
    if (kind == 0)
        return text;
    if (kind == 1)
        plait_text_append_bytes(&text, &(char){(char)below(256)}, 1);
    else if (kind < 6)
        plait_text_append(&text, oddities[below(PLAIT_COUNT(oddities))]);
    else
        plait_text_append_bytes(&text, source + other.start, other.length);
    plait_text_append(&text, source + old.start + old.length);
    return text;
}

static void try_kernel(const char *source, const char *name) {
    plait_program_request request = {
        .source = source, .file_name = "a.plk", .kernel_name = name, .subgroup_size = 32};
    plait_program *program = NULL;
    plait_status status = plait_program_create(&request, &program);
    if (status != PLAIT_OK) {
        assert_ptr_equal(strstr(plait_last_error(), "a.plk:"), plait_last_error());
        return;
    }
    for (plait_dialect dialect = PLAIT_DIALECT_C; dialect <= PLAIT_DIALECT_WGSL; dialect++) {
        plait_text text = {0};
        status = plait_program_emit(program, dialect, &text);
        assert_true(status == PLAIT_OK || status == PLAIT_ERROR_UNSUPPORTED);
        plait_text_release(&text);
    }
    plait_program_release(program);
}

static void try_damaged(const char *path, const char *source) {
    (void)path;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        plait_text damaged = damage(source), names = {0};
        plait_status status = plait_source_list_kernels(damaged.data, "a.plk", &names);
        assert_true(status == PLAIT_OK || status == PLAIT_ERROR_KERNEL);
        accepted += status == PLAIT_OK;
        refused += status != PLAIT_OK;
        for (char *rest = names.data; status == PLAIT_OK && rest && *rest;)
            try_kernel(damaged.data, strsep(&rest, "\n"));
        plait_text_release(&names);
        plait_text_release(&damaged);
    }
}

static void damage_is_survived(void **state) {
    (void)state;
    const char *chosen = getenv("PLAIT_TEST_SEED");
    if (chosen)
        seed = strtoull(chosen, NULL, 10);
    print_message("seed %" PRIu64 "\n", seed);
    for_each_source(try_damaged);
    print_message("%d accepted, %d refused\n", accepted, refused);
    assert_true(accepted > 0 && refused > 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(damage_is_survived)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
