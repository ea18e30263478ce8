#include "pipeline/fixture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int sample(const made_up *what, int64_t frame, int channel) {
    uint64_t seed = (uint64_t)(what->origin + frame) * 65537 + (uint64_t)channel;
    uint64_t bits = random_bits(&seed);
    switch (what->pattern) {
    case NOISE:
        return 1617 + (int)((bits & 255) + (bits >> 8 & 255) + (bits >> 16 & 255));
    case IMPULSE:
        return frame == 100 || frame == what->frames * 2 / 3 ? 3 * channel : 0;
    case TIES:
        return (int)(bits % 3);
    case LOUD:
        break;
    }
    return (int)(bits & 65535) - 32768;
}

static plait_status read_frames(void *context, plait_range range, void *frames) {
    made_up *what = context;
    what->frames_read += range.stop - range.start;
    int64_t at = 0;
    for (int64_t frame = range.start; frame < range.stop; frame++) {
        for (int channel = 0; channel < what->channels; channel++, at++) {
            int value = sample(what, frame, channel);
            bool poisoned = frame > 0 && frame == what->poisoned && channel == 1;
            if (what->dtype == PLAIT_FLOAT32)
                ((float *)frames)[at] = poisoned ? NAN : (float)value;
            else if (what->dtype == PLAIT_INT32)
                ((int32_t *)frames)[at] = value;
            else
                ((int16_t *)frames)[at] = (int16_t)value;
        }
    }
    return PLAIT_OK;
}

/* Two shanks of two columns each. The channels alternate between the shanks every three rows. */
static void place_channels(plait_description *description) {
    for (int i = 0; i < plait_description_channels(description); i++) {
        plait_channel channel = *plait_description_channel(description, i);
        int row = i / 12 * 3 + i % 6 / 2;
        channel.shank = i / 6 % 2;
        channel.x = 250 * channel.shank + 32 * (i % 2);
        channel.y = 15 * row;
        assert_ok(plait_description_set_channel(description, i, &channel));
    }
}

plait_recording *make_recording(made_up *what) {
    plait_description *description = NULL;
    assert_ok(plait_description_create(what->channels, what->frames, (plait_fraction){30000, 1},
                                       what->dtype ? what->dtype : PLAIT_INT16, &description));
    for (int i = 0; what->probe && i < what->channels; i++) {
        plait_channel channel = *plait_description_channel(description, i);
        channel.kind = i == what->channels - 1 ? PLAIT_CHANNEL_DIGITAL : PLAIT_CHANNEL_SIGNAL;
        channel.used = i != what->channels / 2;
        channel.gain = i % 5 ? 2.34375 : 0.195;
        assert_ok(plait_description_set_channel(description, i, &channel));
    }
    place_channels(description);
    plait_channel late = *plait_description_channel(description, 0);
    late.shift = 0.25;
    assert_ok(plait_description_set_channel(description, 0, &late));
    if (what->gap)
        assert_ok(plait_description_start_segment(description, what->gap, 2 * what->gap));
    plait_recording *recording = NULL;
    assert_ok(plait_recording_create(
        description, PLAIT_READER(.read = read_frames, .context = what), &recording));
    plait_description_release(description);
    return recording;
}

plait_pipeline *make_pipeline(const char *stages) {
    plait_pipeline *pipeline = NULL;
    assert_ok(plait_pipeline_create(&pipeline));
    char text[512];
    snprintf(text, sizeof text, "%s", stages);
    for (char *rest = text; rest && *rest;) {
        const char *stage = strsep(&rest, " ");
        bool changes_rate = strstr(stage, "decimate:") || strstr(stage, "resample:");
        char whole[sizeof text + 16];
        snprintf(whole, sizeof whole, "%s%s", stage,
                 changes_rate && !strstr(stage, "digital=") ? ",digital=merge" : "");
        assert_ok(plait_pipeline_add(pipeline, whole));
    }
    return pipeline;
}

plait_plan *make_plan(made_up *input, const char *stages, const plait_plan_options *options) {
    plait_recording *recording = make_recording(input);
    plait_pipeline *pipeline = make_pipeline(stages);
    plait_plan *plan = NULL;
    assert_ok(plait_plan_create(pipeline, recording, options, &plan));
    plait_pipeline_release(pipeline);
    plait_recording_release(recording);
    return plan;
}

result read_range(plait_plan *plan, plait_range range) {
    const plait_description *output = plait_plan_describe(plan);
    result read = {.frame_size = (size_t)plait_description_channels(output) *
                                 plait_dtype_size(plait_description_dtype(output))};
    read.size = (size_t)(range.stop - range.start) * read.frame_size;
    read.bytes = malloc(read.size + 1);
    assert_non_null(read.bytes);
    memset(read.bytes, 0xA5, read.size + 1);
    assert_ok(plait_plan_read(plan, range, read.bytes));
    assert_int_equal(read.bytes[read.size], 0xA5);
    read.clipped = plait_plan_summary(plan)->clipped;
    return read;
}

result read_all(plait_plan *plan) {
    return read_range(plan, (plait_range){0, plait_description_frames(plait_plan_describe(plan))});
}

result run_stages(made_up *input, const char *stages, const plait_plan_options *options) {
    plait_plan *plan = make_plan(input, stages, options);
    result whole = read_all(plan);
    plait_plan_release(plan);
    return whole;
}

uint64_t first_seed(void) {
    const char *text = getenv("PLAIT_TEST_SEED");
    return text ? strtoull(text, NULL, 10) : 0;
}

int64_t pick(uint64_t *seed, int64_t count) {
    return (int64_t)(random_bits(seed) % (uint64_t)count);
}
