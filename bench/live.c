/* Times the live form on 1 ms blocks of 384 channels at 30 kHz.
 *
 *     plait-bench-live DEVICE THREADS OUT STAGE...
 *
 * Standard input holds the blocks, as int16. Writes the result to OUT, and prints the time of each
 * push in seconds. */
#include "timing.h"

#include <plait/signal.h>

enum {
    CHANNELS = 384,
    FRAMES = 30
};

static void push_all(plait_live *live, FILE *result) {
    static int16_t input[FRAMES][CHANNELS], output[FRAMES][CHANNELS];
    while (fread(input, sizeof input, 1, stdin) == 1) {
        if (plait_live_count(live, FRAMES) != FRAMES)
            fail("the stages must keep the rate");
        double started = now();
        check(plait_live_push(live, input, FRAMES, output));
        printf("%.9f\n", now() - started);
        if (fwrite(output, sizeof output, 1, result) != 1)
            fail("cannot write the result");
    }
}

int main(int count, char **words) {
    if (count < 5)
        fail("use: DEVICE THREADS OUT STAGE...");
    plait_device *device = NULL;
    plait_description *description = NULL;
    plait_pipeline *pipeline = NULL;
    plait_live *live = NULL;
    int threads = (int)strtol(words[2], NULL, 10);
    check(plait_device_open(words[1], PLAIT_DEVICE_OPTIONS(.threads = threads), &device));
    check(plait_description_create(CHANNELS, 0, (plait_fraction){30000, 1}, PLAIT_INT16,
                                   &description));
    check(plait_pipeline_create(&pipeline));
    for (int i = 4; i < count; i++)
        check(plait_pipeline_add(pipeline, words[i]));
    check(plait_live_create(pipeline, description, PLAIT_PLAN_OPTIONS(.device = device), &live));
    FILE *result = fopen(words[3], "wb");
    if (!result)
        fail("cannot create the result");
    push_all(live, result);
    plait_live_release(live);
    plait_pipeline_release(pipeline);
    plait_description_release(description);
    plait_device_release(device);
    return fclose(result) != 0;
}
