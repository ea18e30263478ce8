/* A pipeline from C: a window that is computed alone equals that part of the whole. */
#include <plait/signal.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ELECTRODES = 32,
    CHANNELS = ELECTRODES + 1, /* with the sync word */
    FRAMES = 30000,
    START = 12345,
    LENGTH = 100
};

static void check(plait_status status) {
    if (status != PLAIT_OK) {
        fprintf(stderr, "%s\n", plait_last_error());
        exit(1);
    }
}

int main(void) {
    plait_recording *recording = NULL; /* plait_recording_open gives one from a file */
    check(plait_recording_synthesize(PLAIT_SYNTH_OPTIONS(.channels = ELECTRODES, .seconds = {1, 1}),
                                     &recording));
    plait_pipeline *pipeline = NULL;
    check(plait_pipeline_create(&pipeline));
    check(plait_pipeline_add(pipeline, "bandpass:300,6000"));
    check(plait_pipeline_add(pipeline, "cmr"));
    check(plait_pipeline_add(pipeline, "whiten"));
    plait_plan *plan = NULL;
    check(plait_plan_create(pipeline, recording, NULL, &plan));

    static int16_t window[LENGTH][CHANNELS], whole[FRAMES][CHANNELS];
    check(plait_plan_read(plan, (plait_range){START, START + LENGTH}, window));
    check(plait_plan_read(plan, (plait_range){0, FRAMES}, whole));
    bool same = memcmp(window, whole + START, sizeof window) == 0;
    printf("On %s, the window %s\n", plait_plan_summary(plan)->device, same ? "agrees" : "DIFFERS");

    plait_plan_release(plan);
    plait_pipeline_release(pipeline);
    plait_recording_release(recording);
    return !same;
}
