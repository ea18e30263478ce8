#include "pipeline/engine/chain.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/narrow/packing.h"
#include "recording/fraction.h"
#include "recording/observer.h"

#include <math.h>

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
    if (called->warning && index >= chain->muted)
        plait_observer_warn(chain->observer, "%s: %s", name, called->warning);
    called->warning = NULL;
    return PLAIT_OK;
}

static plait_status create_operator(plait_chain *chain, int index) {
    const plait_entry *entry = &chain->entries[index];
    PLAIT_TRY(plait_entry_check(entry));
    PLAIT_TRY(entry->row->create(entry->settings, &chain->output, &chain->operators[index]));
    plait_operator *made = chain->operators[index];
    if (made->description)
        PLAIT_TRY(plait_operator_edit(made));
    chain->output = made->output;
    if (!plait_fraction_reduce((plait_wide)chain->ratio.numerator * made->up,
                               (plait_wide)chain->ratio.denominator * made->down, &chain->ratio) ||
        fabs(log2(plait_fraction_to_double(chain->ratio))) > log2(PLAIT_MOST_RATIO_TERM))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the rate changes too much for one pipeline");

    int host = index - 1;
    while (host >= 0 && chain->absorbed[host])
        host--;
    plait_operator *before = host >= 0 ? chain->operators[host] : NULL;
    chain->absorbed[index] = before && before->type->absorb && before->type->absorb(before, made);
    return PLAIT_OK;
}

bool plait_chain_ends_early(const plait_chain *chain) {
    const plait_operator *last = chain->count > 0 ? chain->operators[chain->count - 1] : NULL;
    return last && last->fitted_early && last->unfitted;
}

plait_status plait_chain_make(plait_chain *chain, plait_pipeline *pipeline,
                              const plait_description *input, plait_observer observer) {
    chain->observer = observer;
    chain->entries = pipeline->entries;
    chain->ratio = (plait_fraction){1, 1};
    chain->input.growth = 1;
    PLAIT_TRY(plait_signal_describe(&chain->input, input, &chain->tables));
    chain->output = chain->input;
    if (pipeline->count > 0 && chain->input.columns.analogue == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "every channel is digital, and stages never change those");
    while (chain->count < pipeline->count && !plait_chain_ends_early(chain)) {
        int index = chain->count++;
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, index, create_operator(chain, index)));
    }
    return PLAIT_OK;
}

void plait_chain_release(plait_chain *chain) {
    for (int i = chain->count - 1; i >= 0; i--)
        plait_operator_release(chain->operators[i]);
    plait_buffer_release(chain->main);
    plait_buffer_release(chain->spare);
    plait_free(chain->tables);
    *chain = (plait_chain){0};
}

plait_status plait_chain_tune(plait_chain *chain, plait_device *device) {
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        chain->packed[i] = each->packs && plait_device_packs(device, each->input.columns);
        if (!each->type->tune)
            continue;
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i, each->type->tune(each, device)));
    }
    return PLAIT_OK;
}

const plait_signal *plait_chain_signal(const plait_chain *chain, int depth) {
    return depth > 0 ? &chain->operators[depth - 1]->output : &chain->input;
}

int64_t plait_chain_length(const plait_chain *chain, int depth, int64_t frames) {
    for (int i = 0; i < depth; i++)
        frames = plait_scale_up(
            frames, (plait_fraction){chain->operators[i]->up, chain->operators[i]->down});
    return frames;
}

/* In output frames. Without a plan of its own, it has its halo computed again for each chunk. */
static double shortest_worth_running(const plait_operator *each) {
    int64_t halo = each->type->plan ? 0 : (each->before + each->after) * each->up / each->down;
    return (double)plait_max(each->grain, halo);
}

int64_t plait_chain_fit_chunk(const plait_chain *chain, int64_t bytes) {
    double least = 1, most = INFINITY, rate = plait_fraction_to_double(chain->output.rate);
    for (int depth = 0; depth <= chain->count; depth++) {
        const plait_signal *signal = plait_chain_signal(chain, depth);
        double scale = rate / plait_fraction_to_double(signal->rate);
        most = fmin(most, scale * (double)bytes / (signal->columns.pitch * (double)sizeof(float)));
        if (depth > 0)
            least = fmax(least, scale * shortest_worth_running(chain->operators[depth - 1]));
    }
    int64_t chunk = 1;
    while ((double)chunk < least || 2 * (double)chunk <= most)
        chunk *= 2;
    return chunk;
}

static plait_demand pass_demand(const plait_chain *chain, int depth, int64_t chunk) {
    plait_demand demand = {.chunk = chunk, .frames = plait_min(chunk, chain->output.frames)};
    for (int i = chain->count - 1; i >= depth; i--) {
        const plait_operator *each = chain->operators[i];
        demand = (each->type->demand ? each->type->demand : plait_operator_demand)(each, demand);
    }
    return demand;
}

int64_t plait_chain_room(const plait_chain *chain, int64_t chunk) {
    int64_t room = 0;
    for (int depth = 0; depth <= chain->count; depth++)
        room = plait_max(room, pass_demand(chain, depth, chunk).frames *
                                   plait_chain_signal(chain, depth)->columns.pitch);
    return room;
}

static bool needs_spare(const plait_chain *chain) {
    for (int i = 0; i < chain->count; i++)
        if (chain->operators[i]->out_of_place || chain->packed[i])
            return true;
    return false;
}

plait_demand plait_chain_demand(const plait_chain *chain, int depth, int64_t chunk) {
    plait_demand demand = pass_demand(chain, depth, chunk);
    demand.bytes +=
        (1 + needs_spare(chain)) * plait_chain_room(chain, chunk) * (int64_t)sizeof(float);
    return demand;
}

plait_status plait_chain_prepare(plait_chain *chain, plait_stream *stream, int64_t chunk) {
    plait_device *device = plait_stream_device(stream);
    int64_t room = plait_chain_room(chain, chunk);
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, room, &chain->main));
    if (needs_spare(chain))
        PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, room, &chain->spare));
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        if (!each->type->prepare || chain->absorbed[i])
            continue;
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i,
                        each->type->prepare(each, stream, pass_demand(chain, i + 1, chunk))));
    }
    return PLAIT_OK;
}

plait_status plait_chain_begin(plait_chain *chain, plait_stream *stream, int64_t segment,
                               int64_t frames) {
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        each->origin = plait_description_segment(each->input.description, segment)->frames.start;
        each->length = plait_chain_length(chain, i, frames);
        if (!each->type->begin)
            continue;
        plait_float_mode mode = enter();
        PLAIT_TRY(leave(mode, chain, i, each->type->begin(each, stream)));
    }
    return PLAIT_OK;
}

void plait_chain_plan(plait_chain *chain, int depth, plait_range wanted, plait_pass *pass) {
    pass->depth = depth;
    pass->delivers = true;
    for (int i = depth - 1; i >= 0; i--) {
        const plait_operator *each = chain->operators[i];
        plait_step *step = &pass->steps[i];
        *step = (each->type->plan ? each->type->plan : plait_operator_plan)(each, wanted);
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

plait_frames plait_chain_entrance(const plait_chain *chain, const plait_pass *pass) {
    plait_columns columns =
        plait_columns_arrange(chain->input.columns, pass->depth > 0 && chain->packed[0]);
    return (plait_frames){chain->main, 0, pass->input, columns, chain->spare};
}

plait_status plait_chain_run(plait_chain *chain, plait_stream *stream, const plait_pass *pass,
                             plait_frames *frames) {
    for (int i = 0; i < pass->depth; i++) {
        plait_operator *each = chain->operators[i];
        if (chain->absorbed[i])
            continue;
        PLAIT_TRY(plait_frames_arrange(stream, frames, chain->packed[i]));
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
    PLAIT_TRY(plait_entry_adopt(&chain->entries[index], unfitted->coefficients));
    unfitted->unfitted = false;
    return PLAIT_OK;
}
