/* Each target takes its seeds, and survives a little damage to them. It needs no libFuzzer, and is
 * most telling under the sanitizers.
 *
 * PLAIT_TEST_SEED picks other damage. The latest input is kept in a file, for after a crash. */
#include "fuzz.h"
#include "support/check.h"

#include "base/file.h"
#include "base/listing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define LATEST SEEDS "-latest"

enum {
    ATTEMPTS = 150 /* for each target */
};

static uint64_t seed = 1;

static bool try_input(const fuzz_target *target, const plait_text *input) {
    FILE *latest = fopen(LATEST, "we");
    assert_non_null(latest);
    fwrite(plait_text_string(input), 1, input->length, latest);
    assert_int_equal(fclose(latest), 0);
    return fuzz_run(target, plait_text_string(input), input->length);
}

/* Returns how many of the damaged inputs were refused. */
static int try_seed(const fuzz_target *target, const char *path, size_t attempts) {
    plait_text input = {0};
    assert_ok(plait_file_load(path, 1 << 20, &input));
    if (!try_input(target, &input))
        fail_msg("%s is refused: %s", path, plait_last_error());
    int refused = 0;
    for (size_t i = 0; i < attempts; i++) {
        plait_text damaged = fuzz_damage(input.data, input.length, &seed);
        refused += !try_input(target, &damaged);
        plait_text_release(&damaged);
    }
    plait_text_release(&input);
    return refused;
}

static void damage_is_survived(void **state) {
    const fuzz_target *target = *state;
    char path[4096];
    snprintf(path, sizeof path, SEEDS "/%s", target->name);
    plait_listing seeds = {0};
    assert_ok(plait_listing_read(path, &seeds));
    int refused = 0;
    for (size_t i = 0; i < seeds.count; i++) {
        snprintf(path, sizeof path, SEEDS "/%s/%s", target->name, seeds.names[i]);
        refused += try_seed(target, path, 1 + ATTEMPTS / seeds.count);
    }
    plait_listing_release(&seeds);
    assert_true(refused > 0);
}

int main(void) {
    const char *chosen = getenv("PLAIT_TEST_SEED");
    if (chosen)
        seed = strtoull(chosen, NULL, 10);
    print_message("seed %" PRIu64 "; the latest input is in " LATEST "\n", seed);
    fuzz_start();
    int failed = 0;
    for (const fuzz_target *target = fuzz_targets; target->name; target++) {
        const struct CMUnitTest tests[] = {
            {target->name, damage_is_survived, .initial_state = (void *)target}};
        failed += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failed;
}
