/* Opens a device, runs the main job and closes everything, again and again.
 *
 *     plait-bench-cycles DEVICE
 *
 * Each line of standard input is a number of cycles, after which it answers with a line. The device
 * is also open throughout, or the driver would start anew in each cycle. */
#include "timing.h"

#include <plait/signal.h>

enum {
    CHANNELS = 32,
    FRAMES = 3000
};

static void cycle(const char *id, const plait_pipeline *pipeline) {
    static int16_t output[FRAMES][CHANNELS + 1];
    plait_device *device = NULL;
    plait_recording *recording = NULL;
    plait_plan *plan = NULL;
    check(plait_device_open(id, NULL, &device));
    check(plait_recording_synthesize(
        PLAIT_SYNTH_OPTIONS(.channels = CHANNELS, .seconds = {FRAMES, 30000}), &recording));
    check(plait_plan_create(pipeline, recording,
                            PLAIT_PLAN_OPTIONS(.device = device, .chunk = FRAMES / 3), &plan));
    check(plait_plan_read(plan, (plait_range){0, FRAMES}, output));
    plait_plan_release(plan);
    plait_recording_release(recording);
    plait_device_release(device);
}

int main(int count, char **words) {
    if (count != 2)
        fail("use: DEVICE");
    plait_device *held = NULL;
    plait_pipeline *pipeline = NULL;
    check(plait_device_open(words[1], NULL, &held));
    check(plait_pipeline_create(&pipeline));
    check(plait_pipeline_add(pipeline, "bandpass:300,6000"));
    check(plait_pipeline_add(pipeline, "cmr"));
    check(plait_pipeline_add(pipeline, "whiten"));
    for (char line[32]; fgets(line, sizeof line, stdin); fflush(stdout)) {
        for (long left = strtol(line, NULL, 10); left > 0; left--)
            cycle(words[1], pipeline);
        puts("done");
    }
    plait_pipeline_release(pipeline);
    plait_device_release(held);
    return 0;
}
