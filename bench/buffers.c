/* Times stages between buffers, where no file hides the device's own speed.
 *
 *     plait-bench-buffers DEVICE device|host|welch IN RAW OUT STAGE...
 *
 * IN is headerless int16 or float32 that RAW describes. Writes the result's samples to OUT in that
 * type, or for `welch` its spectra as float64, and prints the median time in seconds. On a GPU the
 * recording is one chunk; from the host, and on the CPU, it is streamed.
 */
#include "timing.h"

#include <plait/signal.h>

#include <string.h>

enum {
    WINDOW = 1024,
    BINS = WINDOW / 2 + 1
};

typedef struct job {
    plait_device *device;
    plait_stream *stream;
    plait_plan *plan;
    plait_dtype dtype;
    plait_span input, output;
    double *power; /* NULL unless it finds spectra */
} job;

static int64_t count_values(const plait_description *description) {
    return plait_description_frames(description) * plait_description_channels(description);
}

static void run(const job *self) {
    plait_range all = {0, plait_description_frames(plait_plan_describe(self->plan))};
    check(self->power ? plait_plan_welch(self->plan, all, PLAIT_WELCH_OPTIONS(.length = WINDOW),
                                         self->power)
                      : plait_plan_apply(self->plan, self->output, self->input));
}

static void print_time(const job *self) {
    rounds timed = {0};
    run(self);
    for (bool more = true; more;) {
        double started = now();
        run(self);
        more = rounds_add(&timed, started);
    }
    printf("%.9f\n", rounds_median(&timed));
}

static void *allocate(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory)
        fail("out of memory");
    return memory;
}

static void save(const char *path, const void *data, size_t bytes) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(data, 1, bytes, file) < bytes || fclose(file))
        check(plait_fail(PLAIT_ERROR_IO, "cannot write '%s'", path));
}

static void measure_spectra(job *self, const char *path) {
    size_t channels = (size_t)plait_description_channels(plait_plan_describe(self->plan));
    self->power = allocate(BINS * channels * sizeof(double));
    print_time(self);
    save(path, self->power, BINS * channels * sizeof(double));
    free(self->power);
}

static plait_span make_span(const job *self, plait_placement placement, int64_t count) {
    plait_buffer *buffer = NULL;
    check(plait_buffer_create(self->device, placement, self->dtype, count, &buffer));
    return plait_buffer_span(buffer);
}

static void measure_stages(job *self, plait_placement placement, plait_span samples,
                           const char *path) {
    self->input = make_span(self, placement, samples.count);
    self->output = make_span(self, placement, count_values(plait_plan_describe(self->plan)));
    check(plait_stream_copy(self->stream, self->input, samples));
    check(plait_stream_wait(self->stream));
    print_time(self);

    size_t bytes = (size_t)self->output.count * plait_dtype_size(self->dtype);
    void *result = allocate(bytes);
    check(plait_stream_read(self->stream, result, self->output));
    save(path, result, bytes);
    free(result);
    plait_buffer_release(self->input.buffer);
    plait_buffer_release(self->output.buffer);
}

/* The file's samples on the device, as an array and as a recording. */
static plait_recording *load(job *self, const char *path, const char *raw, plait_array **array) {
    plait_recording *file = NULL, *resident = NULL;
    check(plait_recording_open(path, PLAIT_OPEN_OPTIONS(.raw = raw), &file));
    const plait_description *description = plait_recording_describe(file);
    self->dtype = plait_description_dtype(description);
    int64_t frames = plait_description_frames(description);
    plait_shape shape = PLAIT_SHAPE(frames, plait_description_channels(description));
    check(plait_array_create(self->device, self->dtype, shape, array));
    void *samples = allocate(plait_array_bytes(*array));
    check(plait_recording_read(file, (plait_range){0, frames}, samples));
    check(plait_array_write(*array, samples, plait_array_bytes(*array)));
    check(plait_recording_from_array(description, *array, &resident));
    free(samples);
    plait_recording_release(file);
    return resident;
}

int main(int count, char **words) {
    if (count < 6)
        fail("use: DEVICE device|host|welch IN RAW OUT STAGE...");
    job self = {0};
    plait_array *samples = NULL;
    plait_pipeline *pipeline = NULL;
    check(plait_device_open(words[1], NULL, &self.device));
    check(plait_stream_create(self.device, &self.stream));
    plait_recording *recording = load(&self, words[3], words[4], &samples);
    check(plait_pipeline_create(&pipeline));
    for (int i = 6; i < count; i++)
        check(plait_pipeline_add(pipeline, words[i]));

    bool on_host = strcmp(words[2], "host") == 0;
    bool whole = !on_host && plait_device_describe(self.device)->gpu;
    int64_t chunk = whole ? plait_array_shape(samples).extents[0] : 0;
    check(plait_plan_create(pipeline, recording, PLAIT_PLAN_OPTIONS(.chunk = chunk), &self.plan));
    if (strcmp(words[2], "welch") == 0)
        measure_spectra(&self, words[5]);
    else
        measure_stages(&self, on_host ? PLAIT_ON_HOST : PLAIT_ON_DEVICE, plait_array_span(samples),
                       words[5]);

    plait_plan_release(self.plan);
    plait_pipeline_release(pipeline);
    plait_recording_release(recording);
    plait_array_release(samples);
    plait_stream_release(self.stream);
    plait_device_release(self.device);
    return 0;
}
