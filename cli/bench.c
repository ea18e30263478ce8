#include "command.h"
#include "print.h"

#include <stdio.h>
#include <string.h>

enum {
    JOB_COUNT = 6,
    MOST_STAGES = 3,
    USUAL_SECONDS = 2,
    ODD_CHUNK = 5003, /* the reference results use another chunk length than the timed runs */
    MOST_ROUNDS = 15
};

static const double time_limit = 0.15; /* seconds after which no further round starts */

typedef struct job {
    const char *name, *stages[MOST_STAGES + 1];
} job;

static const job jobs[JOB_COUNT] = {
    {"band-pass", {"bandpass:300,6000"}},
    {"median reference", {"cmr"}},
    {"whitening", {"whiten"}},
    {"all three", {"bandpass:300,6000", "cmr", "whiten"}},
    {"FIR of 129 taps", {"firwin:129,low=300,high=6000"}},
    {"resampling by 1/12", {"resample:down=12,filter=scipy"}},
};

/* The input for every device, and the CPU's results, which each must reproduce. */
typedef struct bench {
    int threads;
    plait_device *cpu;
    plait_recording *recording;
    plait_array *samples, *references[JOB_COUNT];
    double duration;
    json_t *report; /* the list of devices, or NULL to print them as they go */
} bench;

typedef struct timing {
    double seconds, copy_share;
    bool same_bytes;
} timing;

/* One operation to time. The arrays are on the device that is measured. */
typedef struct workload {
    plait_plan *plan; /* NULL for a copy */
    plait_array *input, *output;
} workload;

static plait_status open_named(const bench *self, const char *id, plait_device **device) {
    return plait_device_open(id, PLAIT_DEVICE_OPTIONS(.threads = self->threads), device);
}

/* Plans a job's stages over `input`, which is wrapped as a recording so that timing involves no
 * file. A `chunk` of 0 leaves the length to the plan. */
static plait_status make_plan(const bench *self, const job *work, plait_array *input, int64_t chunk,
                              plait_plan **plan) {
    plait_pipeline *pipeline = NULL;
    plait_recording *resident = NULL;
    plait_status status = plait_pipeline_create(&pipeline);
    for (const char *const *stage = work->stages; *stage && status == PLAIT_OK; stage++)
        status = plait_pipeline_add(pipeline, *stage);
    if (status == PLAIT_OK)
        status =
            plait_recording_from_array(plait_recording_describe(self->recording), input, &resident);
    if (status == PLAIT_OK)
        status = plait_plan_create(pipeline, resident, PLAIT_PLAN_OPTIONS(.chunk = chunk), plan);
    plait_recording_release(resident);
    plait_pipeline_release(pipeline);
    return status;
}

static plait_status compute_reference(bench *self, int index) {
    plait_plan *plan = NULL;
    plait_status status = make_plan(self, &jobs[index], self->samples, ODD_CHUNK, &plan);
    if (status == PLAIT_OK) {
        plait_range whole = {0, plait_description_frames(plait_plan_describe(plan))};
        status = plait_plan_read_array(plan, whole, &self->references[index]);
    }
    plait_plan_release(plan);
    return status;
}

/* Synthesises the input into an array on the CPU, and computes there each job's reference
 * result. */
static plait_status prepare(const arguments *parsed, bench *self) {
    plait_status status = synthesize(parsed, (plait_fraction){USUAL_SECONDS, 1}, &self->recording);
    if (status == PLAIT_OK)
        status = open_named(self, "cpu", &self->cpu);
    if (status != PLAIT_OK)
        return status;
    const plait_description *description = plait_recording_describe(self->recording);
    int64_t frames = plait_description_frames(description);
    plait_fraction rate = plait_description_rate(description);
    self->duration = (double)frames * (double)rate.denominator / (double)rate.numerator;
    status = plait_array_create(self->cpu, PLAIT_INT16,
                                PLAIT_SHAPE(frames, plait_description_channels(description)),
                                &self->samples);
    if (status == PLAIT_OK)
        status = plait_recording_read(self->recording, (plait_range){0, frames},
                                      plait_array_data(self->samples));
    for (int i = 0; i < JOB_COUNT && status == PLAIT_OK; i++)
        status = compute_reference(self, i);
    return status;
}

static plait_status run_once(const workload *self) {
    plait_span to = plait_array_span(self->output), from = plait_array_span(self->input);
    if (self->plan)
        return plait_plan_apply(self->plan, to, from);
    plait_stream *stream = plait_device_stream(plait_array_device(self->input));
    plait_status status = plait_stream_copy(stream, to, from);
    return status == PLAIT_OK ? plait_stream_wait(stream) : status;
}

/* Measures the median time of several rounds. The caller has already run one to warm up. */
static plait_status time_workload(const workload *self, double *seconds) {
    double sorted[MOST_ROUNDS], total = 0;
    int count = 0;
    do {
        double started = steady_seconds();
        plait_status status = run_once(self);
        if (status != PLAIT_OK)
            return status;
        double taken = steady_seconds() - started;
        int place = count++;
        for (; place > 0 && sorted[place - 1] > taken; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = taken;
        total += taken;
    } while (count < MOST_ROUNDS && total < time_limit);
    *seconds = (sorted[(count - 1) / 2] + sorted[count / 2]) / 2;
    return PLAIT_OK;
}

/* Bytes read and written each second. */
static double rate_of(const workload *self, double seconds) {
    return (double)(plait_array_bytes(self->input) + plait_array_bytes(self->output)) / seconds;
}

static plait_status measure_copy(plait_array *input, double *rate) {
    workload copy = {.input = input};
    double seconds = 0;
    plait_status status = plait_array_clone(input, &copy.output);
    if (status == PLAIT_OK)
        status = run_once(&copy);
    if (status == PLAIT_OK)
        status = time_workload(&copy, &seconds);
    if (status == PLAIT_OK)
        *rate = rate_of(&copy, seconds);
    plait_array_release(copy.output);
    return status;
}

/* Compares a result with the CPU's. A difference is an error only on a device that promises the
 * same bytes. */
static plait_status check_result(const bench *self, int index, plait_array *output, bool *same) {
    const plait_device_info *device = plait_device_describe(plait_array_device(output));
    plait_array *got = plait_array_retain(output);
    plait_status status = plait_array_to_cpu(&got);
    *same = status == PLAIT_OK &&
            memcmp(plait_array_data(got), plait_array_data(self->references[index]),
                   plait_array_bytes(got)) == 0;
    plait_array_release(got);
    if (status == PLAIT_OK && !*same && device->same_bytes)
        return plait_fail(PLAIT_ERROR_DEVICE, "%s gave other bytes than the CPU for %s", device->id,
                          jobs[index].name);
    return status;
}

/* Times one job on the device that holds `input`. The first run warms up, and its output is
 * compared with the CPU's. `copy_rate` is the device's plain copy speed, in bytes a second. */
static plait_status measure_job(const bench *self, int index, plait_array *input, double copy_rate,
                                timing *found) {
    workload timed = {.input = input};
    plait_status status = make_plan(self, &jobs[index], input, 0, &timed.plan);
    if (status == PLAIT_OK)
        status = plait_array_create(plait_array_device(input), PLAIT_INT16,
                                    plait_array_shape(self->references[index]), &timed.output);
    if (status == PLAIT_OK)
        status = run_once(&timed);
    if (status == PLAIT_OK)
        status = check_result(self, index, timed.output, &found->same_bytes);
    if (status == PLAIT_OK)
        status = time_workload(&timed, &found->seconds);
    if (status == PLAIT_OK)
        found->copy_share = rate_of(&timed, found->seconds) / copy_rate;
    plait_plan_release(timed.plan);
    plait_array_release(timed.output);
    return status;
}

static void print_timings(const bench *self, const plait_device_info *device, double copy_rate,
                          const timing *found) {
    printf("\n%s: %s, which copies at %s/s\n  %-20s %12s %10s %10s  %s\n", device->id, device->name,
           say_bytes(copy_rate).text, "", "time", "real time", "of a copy", "bytes");
    for (int i = 0; i < JOB_COUNT; i++)
        printf("  %-20s %9.3f ms %9.1fx %9.1f%%  %s\n", jobs[i].name, 1e3 * found[i].seconds,
               self->duration / found[i].seconds, 100 * found[i].copy_share,
               found[i].same_bytes ? "same" : "other");
    fflush(stdout);
}

static json_t *timings_json(const bench *self, const plait_device_info *device, double copy_rate,
                            const timing *found) {
    json_t *list = json_array();
    for (int i = 0; i < JOB_COUNT; i++) {
        json_t *stages = json_array();
        for (const char *const *stage = jobs[i].stages; *stage; stage++)
            stages = append_json(stages, json_string(*stage));
        list = append_json(list, json_pack("{s:o, s:f, s:f, s:f, s:b}", "stages", stages, "seconds",
                                           found[i].seconds, "times_real_time",
                                           self->duration / found[i].seconds, "copy_share",
                                           found[i].copy_share, "same_bytes", found[i].same_bytes));
    }
    return json_pack("{s:s, s:s, s:f, s:o}", "id", device->id, "name", device->name,
                     "copy_bytes_per_second", copy_rate, "jobs", list);
}

/* Uploads the input, times a plain copy as the baseline and then every job, and prints the table or
 * appends it to the JSON report. */
static plait_status measure_device(bench *self, plait_device *device) {
    timing found[JOB_COUNT] = {0};
    double copy_rate = 0;
    plait_array *input = NULL;
    plait_status status =
        plait_array_create_from(device, PLAIT_INT16, plait_array_shape(self->samples),
                                plait_array_data(self->samples), &input);
    if (status == PLAIT_OK)
        status = measure_copy(input, &copy_rate);
    for (int i = 0; i < JOB_COUNT && status == PLAIT_OK; i++)
        status = measure_job(self, i, input, copy_rate, &found[i]);
    plait_array_release(input);
    if (status != PLAIT_OK)
        return status;
    const plait_device_info *info = plait_device_describe(device);
    if (!self->report)
        print_timings(self, info, copy_rate, found);
    else if (json_array_append_new(self->report, timings_json(self, info, copy_rate, found)))
        return plait_fail(PLAIT_ERROR_MEMORY, "out of memory for JSON");
    return PLAIT_OK;
}

static plait_status measure_every_device(bench *self) {
    plait_device_list *list = NULL;
    plait_status status = plait_device_list_create(&list);
    for (size_t i = 0; status == PLAIT_OK && i < plait_device_list_count(list); i++) {
        const plait_device_info *listed = plait_device_list_get(list, i);
        plait_device *device = NULL;
        if (listed->usable)
            status = open_named(self, listed->id, &device);
        if (device)
            status = measure_device(self, device);
        plait_device_release(device);
    }
    plait_device_list_release(list);
    return status;
}

/* `chosen` is NULL for every device. */
static plait_status measure(const arguments *parsed, bench *self, plait_device *chosen) {
    int channels = plait_description_channels(plait_recording_describe(self->recording));
    if (!parsed->options[OPTION_JSON])
        printf("%s of %d channels (%s), from int16 to int16 in each device's memory\n",
               say_duration(self->duration).text, channels,
               say_bytes((double)plait_array_bytes(self->samples)).text);
    else if (!(self->report = json_array()))
        return plait_fail(PLAIT_ERROR_MEMORY, "out of memory for JSON");
    plait_status status = chosen ? measure_device(self, chosen) : measure_every_device(self);
    if (status != PLAIT_OK || !self->report)
        return status;
    return print_json(json_pack("{s:i, s:f, s:O}", "channels", channels, "duration", self->duration,
                                "devices", self->report));
}

static plait_status run(const arguments *parsed) {
    bench self = {0};
    plait_device *chosen = NULL;
    plait_status status = arguments_threads(parsed, &self.threads);
    if (status == PLAIT_OK && parsed->options[OPTION_DEVICE])
        status = open_named(&self, parsed->options[OPTION_DEVICE], &chosen);
    if (status == PLAIT_OK)
        status = prepare(parsed, &self);
    if (status == PLAIT_OK)
        status = measure(parsed, &self, chosen);
    json_decref(self.report);
    for (int i = 0; i < JOB_COUNT; i++)
        plait_array_release(self.references[i]);
    plait_array_release(self.samples);
    plait_recording_release(self.recording);
    plait_device_release(self.cpu);
    plait_device_release(chosen);
    return status;
}

static const option options[] = {
    {OPTION_DEVICE, "ID", "one device, as plait devices lists it (default: every usable one)"},
    {OPTION_THREADS, "N", "threads that compute on the CPU"},
    ELECTRODES_OPTION,
    {OPTION_SECONDS, "S", "the length, at 30 kHz (default: 2)"},
    JSON_OPTION,
    {0},
};

const command bench_command = {
    .name = "bench",
    .operands = "",
    .help = "Time the main stages on each device, and check their bytes",
    .details =
        "A synthetic recording goes from int16 to int16 in the device's own memory. Each result "
        "is first compared with the CPU's. The table gives the median time, how many times faster "
        "than real time that is, and the throughput as a share of a memory copy's.",
    .example = "plait bench --device cpu --channels 64 --seconds 0.5",
    .options = options,
    .run = run,
};
