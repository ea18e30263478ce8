/* The program around an example of the manual that has no main of its own. test_manual.py puts the
 * example in the place that is marked, with `check` around each call whose status it drops. */
#include <plait/plait.h>
#include <plait/signal.h>

#include <stdio.h>
#include <stdlib.h>

static void check(plait_status status) {
    if (status != PLAIT_OK) {
        fprintf(stderr, "%s\n", plait_last_error());
        exit(1);
    }
}

int main(void) {
    plait_device *device = NULL;
    plait_stream *stream = NULL;
    plait_recording *recording = NULL;
    plait_pipeline *pipeline = NULL, *stages = NULL;
    plait_plan *plan = NULL;
    check(plait_device_open(NULL, NULL, &device));
    check(plait_stream_create(device, &stream));
    check(plait_recording_open("raw/rec.ap.bin", NULL, &recording));
    check(plait_pipeline_create(&pipeline));
    check(plait_pipeline_create(&stages));
    check(plait_pipeline_add(stages, "bad_channels:keep"));
    check(plait_plan_create(stages, recording, NULL, &plan));
    /* FRAGMENT */
    return 0;
}
