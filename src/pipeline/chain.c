#include "pipeline/chain.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "dsp/codec/codec.h"
#include "pipeline/piped.h"
#include "recording/observer.h"

/* Operators work out coefficients on the calling thread, whose floating-point mode must not show in
 * the result. Every call to one is made between enter and leave. */
static plait_float_mode enter(void) {
    return plait_float_mode_set(plait_float_mode_strict());
}

static plait_status leave(plait_float_mode previous, const plait_chain *chain, int index,
                          plait_status status) {
    plait_float_mode_set(previous);
    const char *name = chain->entries[index].row->stage.name;
    if (status != PLAIT_OK)
        return plait_fail(status, "%s: %s", name, plait_last_error());
    plait_operator *called = chain->operators[index];
    if (called->warning)
        plait_observer_warn(chain->observer, "%s: %s", name, called->warning);
    called->warning = NULL;
    return PLAIT_OK;
}

plait_status plait_chain_make(plait_chain *chain, const plait_pipeline *pipeline,
                              const plait_description *input, plait_observer observer) {
    chain->observer = observer;
    chain->output =
        (plait_signal){.rate = plait_description_rate(input),
                       .frames = plait_min(plait_description_frames(input), PLAIT_ENDLESS_FRAMES),
                       .columns = plait_codec_columns(input),
                       .growth = 1};
    if (pipeline->count > 0 && chain->output.columns.analogue == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "every channel is digital, and stages never change those");
    for (int i = 0; i < pipeline->count; i++) {
        const plait_entry *entry = &pipeline->entries[i];
        chain->entries[chain->count++] = *entry;
        for (int j = 0; j < PLAIT_MAX_PARAMETERS; j++)
            chain->entries[i].settings[j].values = NULL;
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i,
                        entry->row->create(entry->settings, &chain->output, &chain->operators[i])));
        chain->output = chain->operators[i]->output;
    }
    return PLAIT_OK;
}

void plait_chain_release(plait_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->operators[i])
            chain->operators[i]->type->release(chain->operators[i]);
    chain->count = 0;
}

plait_status plait_chain_tune(plait_chain *chain, plait_device *device) {
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        if (!each->type->tune)
            continue;
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i, each->type->tune(each, device)));
    }
    return PLAIT_OK;
}

int64_t plait_chain_grain(const plait_chain *chain) {
    int64_t grain = 1;
    for (int i = 0; i < chain->count; i++)
        grain = plait_max(grain, chain->operators[i]->grain);
    return grain;
}

/* The demand on the output of the first `depth` operators. */
static plait_demand demand_at(const plait_chain *chain, int depth, int64_t chunk) {
    plait_demand demand = {.chunk = chunk, .frames = plait_min(chunk, chain->output.frames)};
    for (int i = chain->count - 1; i >= depth; i--)
        if (chain->operators[i]->type->demand)
            demand = chain->operators[i]->type->demand(chain->operators[i], demand);
    return demand;
}

plait_demand plait_chain_demand(const plait_chain *chain, int64_t chunk) {
    return demand_at(chain, 0, chunk);
}

plait_status plait_chain_prepare(plait_chain *chain, plait_stream *stream, int64_t chunk) {
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i,
                        each->type->prepare(each, stream, demand_at(chain, i + 1, chunk))));
    }
    return PLAIT_OK;
}

plait_status plait_chain_begin(plait_chain *chain, plait_stream *stream, int64_t frames) {
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        if (!each->type->begin)
            continue;
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i, each->type->begin(each, stream, frames)));
    }
    return PLAIT_OK;
}

void plait_chain_plan(plait_chain *chain, int depth, plait_range wanted, plait_pass *pass) {
    pass->depth = depth;
    pass->delivers = true;
    for (int i = depth - 1; i >= 0; i--) {
        const plait_operator *each = chain->operators[i];
        plait_step *step = &pass->steps[i];
        *step = each->type->plan ? each->type->plan(each, wanted)
                                 : (plait_step){.input = wanted, .output = wanted};
        if (step->output.start == step->output.stop) {
            pass->depth = i + 1;
            pass->delivers = false;
        }
        wanted = step->input;
    }
    pass->input = wanted;
    for (int i = 0; i < pass->depth; i++)
        if (chain->operators[i]->type->commit)
            chain->operators[i]->type->commit(chain->operators[i], &pass->steps[i]);
}

plait_status plait_chain_run(plait_chain *chain, plait_stream *stream, const plait_pass *pass,
                             plait_frames *frames) {
    for (int i = 0; i < pass->depth; i++) {
        plait_operator *each = chain->operators[i];
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i, each->type->run(each, stream, &pass->steps[i], frames)));
    }
    return PLAIT_OK;
}

plait_status plait_chain_observe(plait_chain *chain, int index, plait_stream *stream,
                                 plait_frames frames) {
    plait_operator *unfitted = chain->operators[index];
    plait_float_mode mode = enter();
    return leave(mode, chain, index, unfitted->type->observe(unfitted, stream, frames));
}

plait_status plait_chain_fit(plait_chain *chain, int index, plait_stream *stream) {
    plait_operator *unfitted = chain->operators[index];
    plait_float_mode mode = enter();
    PLAIT_TRY(leave(mode, chain, index, unfitted->type->fit(unfitted, stream, chain->observer)));
    unfitted->unfitted = false;
    return PLAIT_OK;
}
