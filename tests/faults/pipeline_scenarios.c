/* Scenarios for pipelines, plans and the analyses. */
#include "faults/inject.h"
#include "faults/scenario.h"
#include "formats/scratch.h"

#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK = 128,
    FEW = 3 /* the channels of the smaller recordings */
};

static const plait_range all = {0, FRAMES};
static float output[FRAMES * CHANNELS];

static plait_status make_pipeline(const char *stages, plait_pipeline **pipeline) {
    char text[128];
    snprintf(text, sizeof text, "%s", stages);
    PLAIT_TRY(plait_pipeline_create(pipeline));
    for (char *rest = text; rest;)
        PLAIT_TRY(plait_pipeline_add(*pipeline, strsep(&rest, " ")));
    return PLAIT_OK;
}

/* `stages` are separated by spaces. */
static plait_status make_plan(holdings *held, int index, const char *stages) {
    PLAIT_TRY(make_pipeline(stages, &held->pipelines[index]));
    return plait_plan_create(
        held->pipelines[index], held->recordings[0],
        PLAIT_PLAN_OPTIONS(.device = held->device, .dtype = PLAIT_FLOAT32, .chunk = CHUNK),
        &held->plans[index]);
}

static plait_status open_input(holdings *held, const char *path) {
    PLAIT_TRY(open_device(held));
    return plait_recording_open(path, NULL, &held->recordings[0]);
}

static plait_status start_with_plan(holdings *held, const char *stages) {
    PLAIT_TRY(open_input(held, "in/bare.ap.bin"));
    PLAIT_TRY(make_plan(held, 0, stages));
    arm();
    return PLAIT_OK;
}

static plait_status observe_output(plait_plan *plan) {
    const plait_description *description = plait_plan_describe(plan);
    plait_range range = {0, plait_description_frames(description)};
    RETRY(plait_plan_read(plan, range, output));
    observe(output,
            (size_t)(range.stop * plait_description_channels(description)) * sizeof *output);
    return PLAIT_OK;
}

/* The first channels of the probe, at any rate. */
static plait_recording *make_variant(int channels, int64_t rate) {
    static int16_t samples[FRAMES * CHANNELS];
    plait_recording *file = open_file("in/probe.ap.bin", NULL), *variant = NULL;
    plait_description *description = NULL;
    assert_ok(plait_recording_read(file, all, samples));
    assert_ok(plait_description_create(channels, FRAMES, (plait_fraction){rate, 1}, PLAIT_INT16,
                                       &description));
    for (int i = 0; i < channels; i++)
        assert_ok(plait_description_set_channel(description, i, channel_of(file, i)));
    plait_block block = {.data = samples,
                         .dtype = PLAIT_INT16,
                         .frames = FRAMES,
                         .channels = channels,
                         .stride = CHANNELS};
    assert_ok(plait_recording_from_memory(description, block, &variant));
    plait_description_release(description);
    plait_recording_release(file);
    return variant;
}

/* The cheapest input that the stage accepts: a filter for the EEG is long at a probe's rate. */
static plait_recording *choose_input(const char *stage) {
    static const int variants[][2] = {{6, 128}, {6, 30000}, {CHANNELS, 30000}};
    plait_recording *chosen = NULL;
    for (size_t i = 0; i < PLAIT_COUNT(variants) && !chosen; i++) {
        holdings held = {.recordings = {make_variant(variants[i][0], variants[i][1])}};
        if (open_device(&held) == PLAIT_OK && make_plan(&held, 0, stage) == PLAIT_OK)
            chosen = plait_recording_retain(held.recordings[0]);
        release_holdings(&held);
    }
    return chosen;
}

plait_status run_stage(holdings *held, const char *stage) {
    static const char *latest;
    static plait_recording *input;
    if (stage != latest) {
        plait_recording_release(input);
        input = choose_input(latest = stage);
    }
    assert_non_null(input);
    held->recordings[0] = plait_recording_retain(input);
    PLAIT_TRY(open_device(held));
    arm();
    PLAIT_TRY(make_plan(held, 0, stage));
    return observe_output(held->plans[0]);
}

static plait_status run_chain(holdings *held, const char *stages) {
    PLAIT_TRY(open_input(held, "in/bare.ap.bin"));
    arm();
    PLAIT_TRY(make_plan(held, 0, stages));
    return observe_output(held->plans[0]);
}

static plait_status keep_fit(holdings *held, const char *stages) {
    PLAIT_TRY(start_with_plan(held, stages));
    RETRY(plait_plan_get_pipeline(held->plans[0], &held->pipelines[1]));
    PLAIT_TRY(plait_pipeline_to_json(held->pipelines[1], &held->texts[0]));
    observe_text(held->texts[0]);
    plait_pipeline_release(held->pipelines[1]);
    PLAIT_TRY(plait_pipeline_from_json(held->texts[0], &held->pipelines[1]));
    return PLAIT_OK;
}

static plait_status load_spec(holdings *held, const char *path) {
    arm();
    PLAIT_TRY(plait_spec_load(path, &held->spec));
    observe_text(plait_spec_get_input(held->spec)->channels);
    const plait_spec_output *first = plait_spec_get_output(held->spec, 0);
    observe_text(first->path);
    PLAIT_TRY(plait_pipeline_copy(first->pipeline, &held->pipelines[0]));
    PLAIT_TRY(plait_pipeline_to_json(held->pipelines[0], &held->texts[0]));
    observe_text(held->texts[0]);
    return PLAIT_OK;
}

static plait_status explain(holdings *held, const char *stages) {
    PLAIT_TRY(start_with_plan(held, stages));
    PLAIT_TRY(plait_plans_explain(held->plans, (const char *[]){"out/a.dat"}, 1, all, NULL,
                                  &held->texts[0]));
    observe_text(held->texts[0]);
    return PLAIT_OK;
}

static plait_status write_one(holdings *held, const char *stages) {
    PLAIT_TRY(start_with_plan(held, stages));
    return plait_plan_write(held->plans[0], all, "out/a.dat", NULL);
}

static plait_status write_resuming(holdings *held) {
    return plait_plan_write(held->plans[0], (plait_range){0, 4}, "out/a.dat",
                            PLAIT_WRITE_OPTIONS(.resume = true, .force = true));
}

static bool cancelling;

static bool cancel_midway(void *context, const plait_progress *progress) {
    (void)context;
    return !cancelling || strcmp(progress->activity, "running") != 0 || progress->done < 2;
}

static plait_status start_in_steps(holdings *held, const char *stages) {
    PLAIT_TRY(open_input(held, "in/a.edf"));
    PLAIT_TRY(make_pipeline(stages, &held->pipelines[0]));
    return plait_plan_create(held->pipelines[0], held->recordings[0],
                             PLAIT_PLAN_OPTIONS(.device = held->device, .chunk = 1,
                                                .observer = {.progress = cancel_midway}),
                             &held->plans[0]);
}

/* A retry that found nothing to resume says in its record that it started afresh. The rest of the
 * record must be as ever. */
static void drop_warnings_from_record(void) {
    const char *path = "out/a.dat.plait.json";
    json_t *record = json_load_file(path, 0, NULL);
    assert_int_equal(json_object_del(json_object_get(record, "run"), "warnings"), 0);
    assert_int_equal(json_dump_file(record, path, 0), 0);
    json_decref(record);
}

/* Whatever a failed run has saved leads to the right bytes. */
static plait_status save_checkpoints(holdings *held, const char *stages) {
    PLAIT_TRY(start_in_steps(held, stages));
    arm();
    inject_haste();
    RETRY(write_resuming(held));
    inject_stop();
    drop_warnings_from_record();
    return PLAIT_OK;
}

/* No failure may lose what an earlier run saved, unless it prevents the draft from being renamed
 * back to its temporary name. */
static plait_status resume(holdings *held, const char *stages) {
    cancelling = true;
    PLAIT_TRY(start_in_steps(held, stages));
    do /* until another thread has written something by then */
        assert_int_equal(write_resuming(held), PLAIT_ERROR_CANCELLED);
    while (!strstr(plait_last_error(), "option `resume`"));
    cancelling = false;
    arm();
    RETRY(write_resuming(held));
    bool kept = inject_stop().tidying || plait_plan_summary(held->plans[0])->resumed > 0;
    drop_warnings_from_record();
    observe(&kept, sizeof kept);
    return PLAIT_OK;
}

static plait_status write_two(holdings *held, const char *stages) {
    PLAIT_TRY(open_input(held, "in/a.edf"));
    PLAIT_TRY(make_plan(held, 0, stages));
    PLAIT_TRY(make_plan(held, 1, "scale:3"));
    arm();
    return plait_plans_write(held->plans, (const char *[]){"out/a.dat", "out/b.dat"}, 2,
                             (plait_range){0, 4}, NULL);
}

static plait_status write_parts(holdings *held, const char *stages) {
    PLAIT_TRY(open_input(held, "in/a.edf"));
    PLAIT_TRY(make_plan(held, 0, stages));
    arm();
    PLAIT_TRY(plait_assembly_create(held->plans[0], (plait_range){0, 4}, "out/a.dat", NULL,
                                    &held->assembly));
    PLAIT_TRY(plait_assembly_get_assignment(held->assembly, 0, &held->texts[0]));
    RETRY(plait_plan_write_part(held->plans[0], held->texts[0], &held->texts[1]));
    return plait_assembly_finish(held->assembly, (const char *[]){held->texts[1]}, 1);
}

static plait_status replay(holdings *held, const char *stages) {
    PLAIT_TRY(open_input(held, "in/a.edf"));
    PLAIT_TRY(make_plan(held, 0, stages));
    PLAIT_TRY(plait_plan_write(held->plans[0], (plait_range){0, 4}, "out/a.dat", NULL));
    arm();
    PLAIT_TRY(plait_replay_create("out/a.dat", PLAIT_REPLAY_OPTIONS(.device = held->device),
                                  &held->replay));
    bool identical = false;
    PLAIT_TRY(plait_replay_write(held->replay, "out/b.dat", NULL, &identical));
    observe(&identical, sizeof identical);
    return PLAIT_OK;
}

static plait_status run_piped(holdings *held, const char *stages) {
    PLAIT_TRY(plait_recording_open(
        "-", PLAIT_OPEN_OPTIONS(.raw = "channels=3,rate=30000,dtype=int16"), &held->recordings[0]));
    PLAIT_TRY(make_plan(held, 0, stages));
    return plait_plan_write(held->plans[0], (plait_range){0, PLAIT_UNKNOWN_FRAMES}, "-", NULL);
}

static plait_status pass_through_pipes(holdings *held, const char *stages) {
    int ends[2], usual = dup(STDOUT_FILENO);
    assert_int_equal(pipe(ends), 0);
    assert_non_null(freopen("in/a.dat", "re", stdin));
    fflush(stdout);
    dup2(ends[1], STDOUT_FILENO);
    close(ends[1]);
    assert_ok(open_device(held));
    arm();
    plait_status status = run_piped(held, stages);
    dup2(usual, STDOUT_FILENO);
    close(usual);
    FILE *result = fdopen(ends[0], "r"); /* no fault reaches into the C library */
    observe(output, fread(output, 1, sizeof output, result));
    fclose(result);
    return status;
}

static plait_status run_live(holdings *held, const char *stages) {
    static int16_t samples[FRAMES * FEW];
    PLAIT_TRY(open_input(held, "in/bare.ap.bin"));
    PLAIT_TRY(plait_recording_read(held->recordings[0], all, samples));
    PLAIT_TRY(make_pipeline(stages, &held->pipelines[0]));
    arm();
    PLAIT_TRY(plait_live_create(held->pipelines[0], plait_recording_describe(held->recordings[0]),
                                PLAIT_PLAN_OPTIONS(.device = held->device, .chunk = CHUNK),
                                &held->live));
    RETRY((plait_live_restart(held->live), plait_live_push(held->live, samples, FRAMES, output)));
    observe(output, sizeof samples);
    return PLAIT_OK;
}

static plait_status stay_on_device(holdings *held, const char *stages) {
    PLAIT_TRY(start_with_plan(held, stages));
    PLAIT_TRY(plait_plan_read_array(held->plans[0], all, &held->arrays[0]));
    PLAIT_TRY(plait_pipeline_apply(held->pipelines[0], held->arrays[0], (plait_fraction){30000, 1},
                                   &held->arrays[1]));
    PLAIT_TRY(plait_array_read(held->arrays[1], output, plait_array_bytes(held->arrays[1])));
    observe(output, plait_array_bytes(held->arrays[1]));
    return PLAIT_OK;
}

static plait_status measure(holdings *held, const char *stages) {
    struct {
        double mean[FEW], noise[FEW], covariance[FEW * FEW], components[FEW], variance;
    } found = {0};
    plait_measures measures = {.size = sizeof measures,
                               .mean = found.mean,
                               .noise = found.noise,
                               .covariance = found.covariance,
                               .components = found.components,
                               .variances = &found.variance,
                               .component_count = 1};
    PLAIT_TRY(start_with_plan(held, stages));
    RETRY(plait_plan_measure(held->plans[0], all, &measures));
    observe(&found, sizeof found);
    RETRY(plait_plan_project(held->plans[0], all, NULL, found.components, 1, output));
    observe(output, FRAMES * sizeof *output);
    return PLAIT_OK;
}

/* The length has a large prime factor. */
static plait_status find_spectrum(holdings *held, const char *stages) {
    double power[12 * FEW];
    PLAIT_TRY(start_with_plan(held, stages));
    RETRY(plait_plan_welch(held->plans[0], all, PLAIT_WELCH_OPTIONS(.length = 22), power));
    observe(power, sizeof power);
    return PLAIT_OK;
}

static plait_status detect(holdings *held, const char *path) {
    PLAIT_TRY(start_with_plan(held, "scale:2"));
    int64_t count = 0;
    PLAIT_TRY(plait_plan_write_detections(held->plans[0], all,
                                          PLAIT_DETECT_OPTIONS(.threshold = 0.5, .radius = 50),
                                          path, NULL, &count));
    return count > 0 ? PLAIT_OK : plait_fail(PLAIT_ERROR_DATA, "there is no peak");
}

static plait_status judge_channels(holdings *held, const char *stages) {
    PLAIT_TRY(open_input(held, "in/probe.ap.bin"));
    arm();
    PLAIT_TRY(make_plan(held, 0, stages));
    const plait_quality *quality = NULL;
    RETRY(plait_plan_get_quality(held->plans[0], 3, &quality));
    observe(&quality->rms, sizeof quality->rms);
    return PLAIT_OK;
}

static plait_status report(holdings *held, const char *stages) {
    PLAIT_TRY(start_with_plan(held, stages));
    return plait_plans_report(held->plans, 1, (plait_range){0, 32}, "out/a.html", NULL);
}

const scenario pipeline_scenarios[] = {
    {"chain", run_chain, "highpass:3000 whiten", true},
    {"interpolation", run_stage, "bad_channels:interpolate,channels=1", false},
    {"fitted values", keep_fit, "whiten", false},
    {"spec", load_spec, "in/spec.json", false},
    {"dry run", explain, "decimate:2", false},
    {"one output", write_one, "scale:2", true},
    {"two outputs", write_two, "scale:2", true},
    {"checkpoints", save_checkpoints, "scale:2", false},
    {"resume", resume, "whiten", false},
    {"parts", write_parts, "scale:2", false},
    {"replay", replay, "scale:2", false},
    {"pipes", pass_through_pipes, "fir:1,2,1", false},
    {"live", run_live, "highpass:3000,phase=causal", true},
    {"resident", stay_on_device, "scale:2", true},
    {"measures", measure, "scale:2", true},
    {"spectrum", find_spectrum, "scale:2", false},
    {"detections as CSV", detect, "out/a.csv", true},
    {"detections for NumPy", detect, "out/a.npy", false},
    {"report", report, "scale:2", false},
    {"quality", judge_channels, "bad_channels:remove", false},
    {0},
};
