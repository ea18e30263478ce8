/* Where events fall: in segments, after a change of rate, and beyond 32 bits. */
#include "pipeline/fixture.h"

#include <stdlib.h>

/* Reads 8 frames of one channel. */
static void check(const test_device *on, made_up *input, const char *stages, int64_t start,
                  const float expected[8]) {
    plait_plan *plan =
        make_plan(input, stages,
                  PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32, .chunk = 3));
    result got = read_range(plan, (plait_range){start, start + 8});
    assert_memory_equal(got.bytes, expected, 8 * sizeof(float));
    plait_plan_release(plan);
    free(got.bytes);
}

static void a_template_stays_in_its_events_segment(void **state) {
    made_up input = {.channels = 1, .frames = 100, .gap = 50};
    check(*state, &input, "scale:0 subtract:-1,-2,-3,events=49,50,53,before=1", 47,
          (float[]){0, 1, 2, 2, 3, 1, 2, 3});
}

static void events_count_samples_of_the_stages_own_input(void **state) {
    made_up input = {.channels = 1, .frames = 100, .gap = 51};
    check(*state, &input, "decimate:2,order=2 scale:0 subtract:-1,-2,events=25,27", 23,
          (float[]){0, 0, 1, 0, 1, 2, 0, 0});
}

static void events_lie_either_side_of_32_bits(void **state) {
    const int64_t far = INT64_C(1) << 32;
    made_up input = {.channels = 1, .frames = 2 * far};
    check(*state, &input, "scale:0 subtract:-1,-2,-3,events=1,4294967295,4294967296", far - 2,
          (float[]){0, 1, 3, 5, 3, 0, 0, 0});
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_template_stays_in_its_events_segment),
        cmocka_unit_test(events_count_samples_of_the_stages_own_input),
        cmocka_unit_test(events_lie_either_side_of_32_bits),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
