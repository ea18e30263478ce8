#include "view/preview.h"

#include <plait/quality.h>
#include <plait/stage.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_MEMORY = 384 << 20,
    BLOCK_SAMPLES = 1 << 22,
    MOST_WARNINGS = 16
};

plait_status plait_preview_out_of_memory(void) {
    return plait_fail(PLAIT_ERROR_MEMORY, "the viewer ran out of memory");
}

int64_t plait_preview_block_frames(int channels) {
    return BLOCK_SAMPLES / channels;
}

plait_status plait_preview_check_wanted(const plait_preview *self) {
    return self->request && self->request->is_stale(self->request->context)
               ? plait_fail(PLAIT_ERROR_CANCELLED, "the request was cancelled")
               : PLAIT_OK;
}

plait_status plait_preview_check_range(const plait_preview *self) {
    plait_range range = self->request->range;
    int64_t frames = plait_description_frames(plait_recording_describe(self->input));
    return range.start >= 0 && range.start < range.stop && range.stop <= frames
               ? PLAIT_OK
               : plait_fail(PLAIT_ERROR_ARGUMENT, "the range is empty or outside the recording");
}

plait_status plait_preview_read_input(const plait_preview *self, plait_range range, float *frames) {
    plait_block block = {
        .dtype = PLAIT_FLOAT32,
        .frames = range.stop - range.start,
        .channels = plait_description_channels(plait_recording_describe(self->input)),
    };
    block.data = frames;
    return plait_recording_read_physical(self->input, range.start, block);
}

/* ---- Descriptions ---- */

/* Takes over `item`. A failure gives NULL, which later calls and json_pack pass on. */
static json_t *append(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

static json_t *list_words(const char *const *words) {
    json_t *list = json_array();
    for (; words && *words; words++)
        list = append(list, json_string(*words));
    return list;
}

/* Each segment's first frame, and its time in seconds with the gaps counted. */
static json_t *list_segments(const plait_description *signal) {
    double rate = plait_fraction_to_double(plait_description_rate(signal)), elapsed = 0;
    json_t *list = json_array();
    const plait_segment *segment = NULL, *before = NULL;
    for (int64_t i = 0; (segment = plait_description_segment(signal, i)); i++, before = segment) {
        if (before)
            elapsed += fmax((double)segment->first_sample - (double)before->first_sample,
                            (double)(before->frames.stop - before->frames.start));
        list =
            append(list, json_pack("{sI sI sf}", "start", (json_int_t)segment->frames.start, "stop",
                                   (json_int_t)segment->frames.stop, "seconds", elapsed / rate));
    }
    return list;
}

static json_t *describe_signal(const plait_description *signal) {
    json_t *channels = json_array();
    const plait_channel *each = NULL;
    for (int i = 0; (each = plait_description_channel(signal, i)); i++)
        channels =
            append(channels, json_pack("{ss ss ss so? so? si sb}", "name", each->name, "kind",
                                       plait_channel_kind_name(each->kind), "unit", each->unit, "x",
                                       json_real(each->x), "y", json_real(each->y), "shank",
                                       each->shank, "used", each->used));
    return json_pack("{sI sf so}", "frames", (json_int_t)plait_description_frames(signal), "rate",
                     plait_fraction_to_double(plait_description_rate(signal)), "channels",
                     channels);
}

static json_t *list_stages(void) {
    json_t *list = json_array();
    const plait_stage *stage = NULL;
    for (size_t i = 0; (stage = plait_stage_get(i)); i++) {
        json_t *parameters = json_array();
        const plait_stage_parameter *each = NULL;
        for (size_t j = 0; (each = plait_stage_get_parameter(stage, j)); j++)
            parameters = append(parameters, json_pack("{ss ss ss?}", "name", each->name, "help",
                                                      each->help, "default", each->default_value));
        list = append(list, json_pack("{ss ss ss so}", "name", stage->name, "help", stage->help,
                                      "example", stage->example, "parameters", parameters));
    }
    return list;
}

static json_t *list_presets(void) {
    json_t *list = json_array();
    const plait_preset *preset = NULL;
    for (size_t i = 0; (preset = plait_preset_get(i)); i++)
        list = append(list, json_pack("{ss ss so}", "name", preset->name, "help", preset->help,
                                      "stages", list_words(preset->stages)));
    return list;
}

plait_status plait_preview_describe(plait_preview *self, plait_preview_answer *answer) {
    answer->json = json_deep_copy(self->facts);
    return answer->json ? PLAIT_OK : plait_preview_out_of_memory();
}

plait_status plait_preview_describe_chain(plait_preview *self, plait_preview_answer *answer) {
    plait_status status = plait_preview_use_chain(self);
    json_t *bad = json_array();
    for (size_t i = 0; status == PLAIT_OK; i++) {
        const plait_quality *quality = NULL;
        status = plait_plan_get_quality(self->plan, i, &quality);
        if (status != PLAIT_OK || !quality)
            break;
        if (quality->label != PLAIT_LABEL_GOOD)
            bad = append(bad, json_pack("{si ss}", "channel", quality->index, "label",
                                        plait_label_name(quality->label)));
    }
    if (status != PLAIT_OK) {
        json_decref(bad);
        return status;
    }
    answer->json =
        json_pack("{so so so}", "signal", describe_signal(plait_plan_describe(self->plan)), "bad",
                  bad, "warnings", json_deep_copy(self->warnings));
    return answer->json ? PLAIT_OK : plait_preview_out_of_memory();
}

/* ---- Plans ---- */

static bool on_progress(void *context, const plait_progress *progress) {
    (void)progress;
    return plait_preview_check_wanted(context) == PLAIT_OK;
}

static void on_warning(void *context, const char *message) {
    const plait_preview *self = context;
    if (json_array_size(self->warnings) < MOST_WARNINGS)
        json_array_append_new(self->warnings, json_string(message));
}

static plait_status add_stage(const plait_preview *self, plait_pipeline *pipeline,
                              const char *stage) {
    for (size_t i = 0; i < json_array_size(self->stages); i++)
        if (strcmp(stage, json_string_value(json_array_get(self->stages, i))) == 0)
            return plait_pipeline_add(pipeline, stage);
    return plait_pipeline_add_without_files(pipeline, stage);
}

/* The old plan goes first, so that two never share the memory limit. */
static plait_status replace_plan(plait_preview *self, const plait_pipeline *pipeline) {
    plait_plan_release(self->plan);
    free(self->chain);
    self->chain = NULL;
    json_array_clear(self->warnings);
    return plait_plan_create(pipeline, self->input, &self->options, &self->plan);
}

plait_status plait_preview_use_chain(plait_preview *self) {
    const char *chain = self->request->chain;
    if (self->chain && strcmp(chain, self->chain) == 0)
        return PLAIT_OK;
    char *lines = strdup(chain), *rest = NULL;
    if (!lines)
        return plait_preview_out_of_memory();
    plait_pipeline *pipeline = NULL;
    plait_status status = plait_pipeline_copy(self->fixed, &pipeline);
    for (const char *stage = strtok_r(lines, "\n", &rest); stage && status == PLAIT_OK;
         stage = strtok_r(NULL, "\n", &rest))
        status = add_stage(self, pipeline, stage);
    if (status == PLAIT_OK)
        status = replace_plan(self, pipeline);
    if (status == PLAIT_OK && !(self->chain = strdup(chain)))
        status = plait_preview_out_of_memory();
    plait_pipeline_release(pipeline);
    free(lines);
    return status;
}

static plait_status check_first_chain(plait_preview *self, const char *const *stages) {
    plait_pipeline *pipeline = NULL;
    plait_status status = plait_pipeline_copy(self->fixed, &pipeline);
    for (; stages && *stages && status == PLAIT_OK; stages++)
        status = plait_pipeline_add(pipeline, *stages);
    if (status == PLAIT_OK)
        status = replace_plan(self, pipeline);
    plait_pipeline_release(pipeline);
    return status;
}

/* A title or a command that is not UTF-8 is left out. */
static plait_status gather_facts(plait_preview *self, const plait_viewer_options *options) {
    const plait_description *input = plait_recording_describe(self->input);
    if (!(self->stages = list_words(options->stages)))
        return plait_fail(PLAIT_ERROR_ARGUMENT, "the viewer needs its stages in UTF-8");
    self->warnings = json_array();
    self->facts = json_pack("{so? so so sO sb so? so so}", "title", json_string(options->title),
                            "signal", describe_signal(input), "segments", list_segments(input),
                            "chain", self->stages, "hasFixed", options->fixed != NULL, "command",
                            options->command ? list_words(options->command) : NULL, "stages",
                            list_stages(), "presets", list_presets());
    return self->facts && self->warnings ? PLAIT_OK : plait_preview_out_of_memory();
}

plait_status plait_preview_open(plait_preview *self, plait_recording *input,
                                const plait_viewer_options *options) {
    self->input = plait_recording_retain(input);
    self->options =
        *PLAIT_PLAN_OPTIONS(.device = options->device ? plait_device_retain(options->device) : NULL,
                            .dtype = PLAIT_FLOAT32,
                            .memory = options->memory ? options->memory : DEFAULT_MEMORY,
                            .observer = {
                                .progress = on_progress, .warning = on_warning, .context = self});
    plait_pipeline *empty = NULL;
    plait_status status = gather_facts(self, options);
    if (status == PLAIT_OK && !options->device)
        status = plait_device_open("cpu", NULL, &self->options.device);
    if (status == PLAIT_OK)
        status = plait_pipeline_create(&empty);
    if (status == PLAIT_OK)
        status = plait_pipeline_copy(options->fixed ? options->fixed : empty, &self->fixed);
    if (status == PLAIT_OK)
        status = plait_plan_create(empty, input, &self->options, &self->raw);
    plait_pipeline_release(empty);
    return status == PLAIT_OK ? check_first_chain(self, options->stages) : status;
}

void plait_preview_close(plait_preview *self) {
    plait_plan_release(self->plan);
    plait_plan_release(self->raw);
    plait_pipeline_release(self->fixed);
    plait_device_release(self->options.device);
    plait_recording_release(self->input);
    json_decref(self->warnings);
    json_decref(self->facts);
    json_decref(self->stages);
    free(self->chain);
}
