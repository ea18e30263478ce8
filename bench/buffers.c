/* Times stages between buffers, where no file hides the device's own speed.
 *
 *     plait-bench-buffers DEVICE device|host IN RAW OUT STAGE...
 *
 * IN is headerless int16 that RAW describes. Writes the result's samples to OUT, and prints the
 * median time in seconds. On the device the recording is one chunk; from the host it is streamed.
 */
#include "timing.h"

#include <plait/signal.h>

#include <string.h>

static double time_plan(plait_plan *plan, plait_span output, plait_span input) {
    double seconds[REPEATS];
    check(plait_plan_apply(plan, output, input));
    for (int i = 0; i < REPEATS; i++) {
        double started = now();
        check(plait_plan_apply(plan, output, input));
        seconds[i] = now() - started;
    }
    return median(seconds);
}

static plait_span allocate(plait_device *device, plait_placement placement, int64_t count) {
    plait_buffer *buffer = NULL;
    check(plait_buffer_create(device, placement, PLAIT_INT16, count, &buffer));
    return plait_buffer_span(buffer);
}

static void save(plait_span span, const char *path) {
    FILE *file = fopen(path, "wb");
    size_t count = (size_t)span.count;
    if (!file || fwrite(plait_span_data(span), sizeof(int16_t), count, file) < count ||
        fclose(file))
        check(plait_fail(PLAIT_ERROR_IO, "cannot write '%s'", path));
}

static void measure(plait_device *device, plait_placement placement, plait_recording *recording,
                    const plait_pipeline *pipeline, const char *path) {
    const plait_description *description = plait_recording_describe(recording);
    int64_t frames = plait_description_frames(description);
    int64_t count = frames * plait_description_channels(description);
    bool whole = placement == PLAIT_ON_DEVICE && plait_device_describe(device)->gpu;
    plait_plan *plan = NULL;
    plait_stream *stream = NULL;
    check(plait_plan_create(pipeline, recording,
                            PLAIT_PLAN_OPTIONS(.device = device, .chunk = whole ? frames : 0),
                            &plan));
    check(plait_stream_create(device, &stream));
    plait_span host = allocate(device, PLAIT_ON_HOST, count);
    plait_span input = allocate(device, placement, count);
    plait_span output = allocate(device, placement, count);

    check(plait_recording_read(recording, (plait_range){0, frames}, plait_span_data(host)));
    check(plait_stream_write(stream, input, plait_span_data(host)));
    printf("%.9f\n", time_plan(plan, output, input));
    check(plait_stream_read(stream, plait_span_data(host), output));
    save(host, path);

    plait_buffer_release(host.buffer);
    plait_buffer_release(input.buffer);
    plait_buffer_release(output.buffer);
    plait_stream_release(stream);
    plait_plan_release(plan);
}

int main(int count, char **words) {
    if (count < 7)
        check(plait_fail(PLAIT_ERROR_ARGUMENT, "use: DEVICE device|host IN RAW OUT STAGE..."));
    plait_device *device = NULL;
    plait_recording *recording = NULL;
    plait_pipeline *pipeline = NULL;
    check(plait_device_open(words[1], NULL, &device));
    check(plait_recording_open(words[3], PLAIT_OPEN_OPTIONS(.raw = words[4]), &recording));
    if (plait_description_dtype(plait_recording_describe(recording)) != PLAIT_INT16)
        check(plait_fail(PLAIT_ERROR_ARGUMENT, "the input must be int16"));
    check(plait_pipeline_create(&pipeline));
    for (int i = 6; i < count; i++)
        check(plait_pipeline_add(pipeline, words[i]));
    measure(device, strcmp(words[2], "host") == 0 ? PLAIT_ON_HOST : PLAIT_ON_DEVICE, recording,
            pipeline, words[5]);
    plait_pipeline_release(pipeline);
    plait_recording_release(recording);
    plait_device_release(device);
    return 0;
}
