/* The dry run: what a run would do, as JSON. docs/command/specs.md lists the members. */
#include "pipeline/output/writing.h"

#include "base/error.h"
#include "pipeline/engine/copy.h"
#include "pipeline/engine/piped.h"
#include "pipeline/spec/entry_json.h"
#include "recording/fraction.h"
#include "recording/recording.h"

static json_t *count_frames(plait_range range) {
    return range.stop == PLAIT_UNKNOWN_FRAMES ? json_null()
                                              : json_integer(range.stop - range.start);
}

/* Adds the signal's shape to an object. */
static json_t *add_shape(json_t *json, const plait_description *signal) {
    json = plait_json_set(json, "channels", json_integer(signal->channels));
    return plait_json_set(json, "rate", json_real(plait_fraction_to_double(signal->rate)));
}

static json_t *add_samples(json_t *json, const plait_description *signal, plait_range range) {
    json = plait_json_set(add_shape(json, signal), "dtype",
                          json_string(plait_dtype_name(signal->dtype)));
    json = plait_json_set(json, "start", json_integer(range.start));
    return plait_json_set(json, "samples", count_frames(range));
}

static json_t *list_gains(const plait_description *stored) {
    json_t *gains = json_array();
    for (int i = 0; i < stored->channels; i++)
        gains = plait_json_append(gains, json_real(stored->columns[i].channel.gain));
    return gains;
}

static bool is_fitted(const plait_entry *entry, const plait_operator *made) {
    bool fitted = made->unfitted;
    for (int i = 0; i < PLAIT_MAX_PARAMETERS; i++)
        fitted |= entry->settings[i].fitted;
    return fitted;
}

/* Adds the stages, and their total halo: the sum of their halos, scaled to the input's rate. */
static json_t *add_stages(json_t *json, const plait_chain *chain) {
    json_t *stages = json_array();
    json_int_t before = 0, after = 0;
    for (int i = chain->count - 1; i >= 0; i--) {
        const plait_operator *each = chain->operators[i];
        before = each->before + plait_scale_up(before, (plait_fraction){each->down, each->up});
        after = each->after + plait_scale_up(after, (plait_fraction){each->down, each->up});
    }
    for (int i = 0; i < chain->count; i++) {
        const plait_operator *each = chain->operators[i];
        json_t *stage =
            json_pack("{s:o, s:b, s:[I,I]}", "spec", plait_entry_to_json(&chain->entries[i]),
                      "fitted", is_fitted(&chain->entries[i], each), "halo",
                      (json_int_t)each->before, (json_int_t)each->after);
        stages = plait_json_append(stages, add_shape(stage, each->output.description));
    }
    json = plait_json_set(json, "halo", json_pack("[I,I]", before, after));
    return plait_json_set(json, "stages", stages);
}

/* The bytes that the recording's reader, or the pipe, buffers for one plan. */
static int64_t count_held(const plait_plan *plan) {
    return plan->pipe ? plait_piped_bytes(plan->pipe, plan->demand)
                      : plait_recording_traits(plan->input).cache_bytes;
}

/* Appends one output's description to `*outputs`, and adds the bytes that it needs to `*memory`. */
static plait_status add_output(const plait_writing *self, int index, json_t **outputs,
                               int64_t *memory) {
    const plait_plan *plan = self->jobs[index].plan;
    int64_t chunk = plan->engine.chunk, bytes = plan->engine.bytes - count_held(plan);
    if (plan->chain.count == 0) {
        chunk = plan->options.chunk;
        PLAIT_TRY(
            plait_copy_measure(plan->input, plan->output, plait_plan_memory(plan), &chunk, &bytes));
    }
    bytes += self->destinations[index].buffer_bytes;
    *memory += bytes;
    json_t *output =
        json_pack("{s:s, s:b, s:I, s:I}", "device", plan->summary.device, "pinned",
                  !plan->options.fast, "chunk", (json_int_t)chunk, "memory", (json_int_t)bytes);
    output = add_samples(output, plan->output, self->jobs[index].range);
    const plait_filler *filler = self->destinations[index].filler;
    output = plait_json_set(output, "filled",
                            json_integer(filler ? plait_filler_totals(filler).frames : 0));
    output = plait_json_set(output, "gains", list_gains(plan->output));
    *outputs = plait_json_append(*outputs, add_stages(output, &plan->chain));
    return PLAIT_OK;
}

/* Builds the dry run's JSON. The total memory is each output's, plus what is held for the input,
 * which includes the cache that several outputs share. */
static plait_status explain(const plait_writing *self, json_t **outputs, char **json) {
    const plait_plan *first = self->jobs->plan;
    plait_input_cache_size size = {.holds_halos = true};
    if (self->count > 1)
        size = plait_round_robin_measure(self->jobs, self->count, self->options.memory);
    int64_t held = size.bytes + (self->count > 1 && first->pipe ? 0 : count_held(first));
    int64_t memory = held;
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(add_output(self, i, outputs, &memory));
    json_t *input = json_pack("{s:I, s:o}", "memory", (json_int_t)held, "holds_halos",
                              self->count > 1 ? json_boolean(size.holds_halos) : json_null());
    input = add_samples(input, plait_recording_describe(first->input), self->input);
    return plait_json_lay_out(json_pack("{s:I, s:o, s:O}", "memory", (json_int_t)memory, "input",
                                        input, "outputs", *outputs),
                              json);
}

plait_status plait_plans_explain(plait_plan *const *plans, const char *const *paths, int count,
                                 plait_range input, const plait_write_options *options,
                                 char **json) {
    if (!json)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plans_explain was given NULL");
    *json = NULL;
    plait_writing self = {0};
    json_t *outputs = json_array();
    plait_status status = plait_writing_for_plans(&self, plans, paths, count, input, options);
    if (status == PLAIT_OK && paths)
        status = plait_writing_choose_storage(&self);
    if (status == PLAIT_OK)
        status = explain(&self, &outputs, json);
    json_decref(outputs);
    plait_writing_release(&self);
    return status;
}
