#include "recording/block.h"

#include "support/check.h"

static void transposes_either_side_of_a_square_and_a_tile(void **state) {
    (void)state;
    enum {
        STRIDE = 41
    };
    static const int sizes[] = {1, 7, 8, 9, 32, 33, 40};
    const int count = sizeof sizes / sizeof *sizes;
    int16_t by_channel[STRIDE][STRIDE];
    for (int i = 0; i < STRIDE * STRIDE; i++)
        by_channel[i / STRIDE][i % STRIDE] = (int16_t)(1 + i);
    for (int i = 0; i < count * count; i++) {
        int frames = sizes[i / count], channels = sizes[i % count];
        int16_t by_frame[STRIDE][STRIDE] = {{0}};
        plait_block_copy((plait_block){.data = by_frame,
                                       .dtype = PLAIT_INT16,
                                       .frames = frames,
                                       .channels = channels,
                                       .layout = PLAIT_TIME_MAJOR,
                                       .stride = STRIDE},
                         (plait_block){.data = by_channel,
                                       .dtype = PLAIT_INT16,
                                       .frames = frames,
                                       .channels = channels,
                                       .layout = PLAIT_CHANNEL_MAJOR,
                                       .stride = STRIDE});
        for (int frame = 0; frame < STRIDE; frame++)
            for (int channel = 0; channel < STRIDE; channel++)
                assert_int_equal(by_frame[frame][channel], frame < frames && channel < channels
                                                               ? by_channel[channel][frame]
                                                               : 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transposes_either_side_of_a_square_and_a_tile)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
