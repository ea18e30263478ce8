#include "pipeline/engine/chain.h"

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/narrow/narrow.h"
#include "dsp/pointwise/pointwise.h"
#include "recording/description.h"
#include "recording/fraction.h"
#include "recording/observer.h"

#include <math.h>

enum {
    MOST_GROWTH = 52 /* the limit, as a power of 2, on a signal's growth and exponent together */
};

/* Operators compute coefficients on the calling thread, in the same strict floating-point mode as
 * the kernels. So every call to one is bracketed by these two. The second also adds the stage's
 * name to an error, and forwards a warning. */
static plait_float_mode enter_operator(void) {
    return plait_float_mode_set(plait_float_mode_strict());
}

static plait_status leave_operator(plait_float_mode previous, const plait_chain *chain, int index,
                                   plait_status status) {
    plait_float_mode_set(previous);
    const char *name = chain->entries[index].row->stage.name;
    if (status != PLAIT_OK)
        return plait_fail(status, "%s: %s", name, plait_last_error());
    plait_operator *called = chain->operators[index];
    if (called->warning && index >= chain->warned)
        plait_observer_warn(chain->observer, "%s: %s", name, called->warning);
    called->warning = NULL;
    return PLAIT_OK;
}

static bool selects(const plait_operator *each) {
    return each->output.origins != each->input.origins;
}

/* Values that an operator has changed no longer stop at the recorder's limits. */
static plait_status forget_full_scale(plait_operator *made) {
    if (selects(made) || !plait_description_has_full_scale(made->output.description))
        return PLAIT_OK;
    PLAIT_TRY(plait_operator_edit(made));
    plait_description_forget_full_scale(made->description);
    return PLAIT_OK;
}

/* Offers the work of `next` to the last of the first `depth` operators that still runs. Returns
 * whether that one took it over. */
static bool absorb(plait_chain *chain, int depth, const plait_operator *next) {
    int previous = depth - 1;
    while (previous >= 0 && chain->absorbed[previous])
        previous--;
    plait_operator *before = previous >= 0 ? chain->operators[previous] : NULL;
    return before && before->type->absorb && before->type->absorb(before, next);
}

static plait_status add_rescaler(plait_chain *chain, int after, int exponent, bool last) {
    plait_operator **made = &chain->rescalers[after];
    PLAIT_TRY(plait_rescaler_create(exponent, last, &chain->output, made));
    if (absorb(chain, after + 1, *made)) {
        plait_operator_release(*made);
        *made = NULL;
    }
    return PLAIT_OK;
}

/* Creates an operator. If the signal's exponent is too high for it, inserts a rescaler and creates
 * it again. */
static plait_status create_for_exponent(plait_chain *chain, int index) {
    const plait_entry *entry = &chain->entries[index];
    plait_operator **made = &chain->operators[index];
    PLAIT_TRY(entry->row->create(entry->settings, &chain->output, made));
    int room = MOST_GROWTH - 1 - ilogb((*made)->output.growth);
    int exponent = (*made)->needs_units || room < 0 ? 0 : room / 2 * 2;
    if (chain->output.exponent <= exponent)
        return PLAIT_OK;
    plait_operator_release(*made);
    *made = NULL;
    PLAIT_TRY(add_rescaler(chain, index - 1, exponent, false));
    chain->output.exponent = exponent;
    return entry->row->create(entry->settings, &chain->output, made);
}

static plait_status note_clock(plait_chain *chain, int index) {
    const plait_operator *made = chain->operators[index];
    if (chain->retiming && made->retiming)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pipeline can change its clock only once");
    if (chain->retiming && made->type->attach)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "it looks at the recording's own samples, so it must come before the stage clock");
    if (made->retiming) {
        chain->retiming = made->retiming;
        chain->clock = index;
    }
    return PLAIT_OK;
}

/* Creates stage `index`'s operator on the chain's current output, and updates the chain's output
 * signal and overall rate ratio. Then offers it to the previous operator, which may absorb its
 * work. */
static plait_status create_operator(plait_chain *chain, int index) {
    PLAIT_TRY(plait_entry_check(&chain->entries[index]));
    PLAIT_TRY(create_for_exponent(chain, index));
    plait_operator *made = chain->operators[index];
    PLAIT_TRY(plait_signal_check_peak(&made->input, plait_signal_least(&made->input)));
    PLAIT_TRY(plait_signal_check_peak(&made->output, plait_signal_least(&made->output)));
    PLAIT_TRY(note_clock(chain, index));
    PLAIT_TRY(forget_full_scale(made));
    if (made->description)
        PLAIT_TRY(plait_operator_edit(made));
    made->output.unfiltered =
        made->alters || made->input.exponent > 0 ? NULL : plait_signal_unfiltered(&made->input);
    chain->output = made->output;
    chain->digital = made->digital > chain->digital ? made->digital : chain->digital;
    if (!plait_fraction_reduce((plait_wide)chain->ratio.numerator * made->up,
                               (plait_wide)chain->ratio.denominator * made->down, &chain->ratio) ||
        fabs(log2(plait_fraction_to_double(chain->ratio))) > log2(PLAIT_MOST_RATIO_TERM))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the rate changes too much for one pipeline");
    chain->absorbed[index] = absorb(chain, index, made);
    return PLAIT_OK;
}

static bool is_filter(const plait_operator *each) {
    return each->type->plan || each->before + each->after > 0;
}

/* An operator that inspects the recording's own samples runs after the last filter, so that no
 * filter smears its edits. This sets that order, and tells such operators which signal they will
 * edit. */
static plait_status attach_operators(plait_chain *chain) {
    int last_filter = 0;
    for (int i = 0; i < chain->count && !plait_chain_is_retimed(chain, i + 1); i++)
        if (is_filter(chain->operators[i]))
            last_filter = i;
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        chain->runs_after[i] = each->type->attach && last_filter > i ? last_filter : i;
        if (!each->type->attach)
            continue;
        const plait_signal *target = &chain->operators[chain->runs_after[i]]->output;
        plait_float_mode mode = enter_operator();
        PLAIT_TRY(leave_operator(mode, chain, i, each->type->attach(each, &chain->input, target)));
    }
    return PLAIT_OK;
}

/* An analogue channel is read if it reaches the output, or an operator that mixes channels. */
static plait_status find_unread(plait_chain *chain) {
    int channels = plait_description_channels(chain->input.description), depth = 0;
    chain->unread = plait_allocate((size_t)channels, sizeof *chain->unread);
    if (!chain->unread)
        return PLAIT_ERROR_MEMORY;
    while (depth < chain->count && chain->operators[depth]->per_channel)
        depth++;
    const plait_signal *mixed = plait_chain_signal(chain, depth), *output = &chain->output;
    for (int i = 0; i < channels; i++)
        chain->unread[i] = true;
    for (int i = 0; i < mixed->columns.analogue; i++)
        chain->unread[plait_signal_origin(mixed, mixed->channels[i])] = false;
    for (int i = 0; i < plait_description_channels(output->description); i++)
        chain->unread[plait_signal_origin(output, i)] = false;
    return PLAIT_OK;
}

bool plait_chain_is_causal_at(const plait_chain *chain, int index) {
    const plait_operator *each = chain->operators[index];
    return each->raw_reach == 0 && (each->type->plan ? each->causal : each->after <= 0);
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
        plait_float_mode mode = enter_operator();
        PLAIT_TRY(leave_operator(mode, chain, index, create_operator(chain, index)));
    }
    if (chain->output.exponent > 0)
        PLAIT_TRY(add_rescaler(chain, chain->count - 1, 0, true));
    PLAIT_TRY(attach_operators(chain));
    return find_unread(chain);
}

void plait_chain_release(plait_chain *chain) {
    for (int i = chain->count - 1; i >= 0; i--) {
        plait_operator_release(chain->operators[i]);
        plait_operator_release(chain->rescalers[i]);
    }
    plait_buffer_release(chain->main);
    plait_buffer_release(chain->spare);
    plait_free(chain->tables);
    plait_free(chain->unread);
    *chain = (plait_chain){0};
}

plait_status plait_chain_tune(plait_chain *chain, plait_device *device) {
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        chain->packed[i] =
            each->takes_narrow && plait_device_uses_narrow(device, each->input.columns);
        if (!each->type->tune)
            continue;
        plait_float_mode mode = enter_operator();
        PLAIT_TRY(leave_operator(mode, chain, i, each->type->tune(each, device)));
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

/* The shortest efficient chunk for an operator, in its output frames. A stateless operator has its
 * halo recomputed for each chunk, so the chunk should be at least as long. */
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

static bool keeps_digital(const plait_chain *chain) {
    return chain->output.columns.analogue < plait_description_channels(chain->output.description);
}

plait_digital_change plait_chain_digital_change(const plait_chain *chain) {
    plait_warp warp = {.retiming = chain->retiming,
                       .segment = chain->retiming ? chain->operators[chain->clock]->segment : 0,
                       .from = chain->input.description,
                       .to = chain->output.description};
    return (plait_digital_change){.ratio = chain->ratio, .rule = chain->digital, .warp = warp};
}

/* The most frames that a pass reads besides those of its first step. */
static int64_t count_extra_input(const plait_chain *chain) {
    plait_fraction back = {chain->ratio.denominator, chain->ratio.numerator};
    int64_t extra =
        keeps_digital(chain) ? plait_digital_reach(plait_chain_digital_change(chain)) : 0;
    if (extra > 0)
        extra += plait_scale_up(2, back); /* for the tail */
    for (int i = 0; i < chain->count; i++)
        extra += 4 * chain->operators[i]->raw_reach;
    return extra;
}

static plait_demand pass_demand(const plait_chain *chain, int depth, int64_t chunk) {
    plait_demand demand = {.chunk = chunk, .frames = plait_min(chunk, chain->output.frames)};
    for (int i = chain->count - 1; i >= depth; i--) {
        const plait_operator *each = chain->operators[i];
        demand = (each->type->demand ? each->type->demand : plait_operator_demand)(each, demand);
    }
    if (depth == 0) {
        int64_t extra = count_extra_input(chain);
        demand.frames += plait_clamp(chain->input.frames - demand.frames, 0, extra);
        demand.rewind += extra;
    }
    return demand;
}

int64_t plait_chain_buffer_values(const plait_chain *chain, int64_t chunk) {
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
        (1 + needs_spare(chain)) * plait_chain_buffer_values(chain, chunk) * (int64_t)sizeof(float);
    return demand;
}

plait_status plait_chain_prepare(plait_chain *chain, plait_stream *stream, int64_t chunk) {
    plait_device *device = plait_stream_device(stream);
    int64_t room = plait_chain_buffer_values(chain, chunk);
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, room, &chain->main));
    if (needs_spare(chain))
        PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, room, &chain->spare));
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        plait_operator *rescaler = chain->rescalers[i];
        if (rescaler)
            PLAIT_TRY(rescaler->type->prepare(rescaler, stream, pass_demand(chain, i + 1, chunk)));
        if (!each->type->prepare || chain->absorbed[i])
            continue;
        plait_float_mode mode = enter_operator();
        PLAIT_TRY(leave_operator(
            mode, chain, i, each->type->prepare(each, stream, pass_demand(chain, i + 1, chunk))));
    }
    return PLAIT_OK;
}

plait_status plait_chain_begin(plait_chain *chain, plait_stream *stream, int depth, int64_t segment,
                               int64_t frames) {
    bool retimed = plait_chain_is_retimed(chain, depth);
    int64_t source = retimed ? chain->retiming->segments[segment].source : segment;
    for (int i = 0; i < (chain->retiming && !retimed ? chain->clock : chain->count); i++) {
        plait_operator *each = chain->operators[i];
        bool after = plait_chain_is_retimed(chain, i);
        plait_range own =
            plait_description_segment(each->input.description, after ? segment : source)->frames;
        each->segment = after || each->retiming ? segment : source;
        each->origin = own.start;
        each->length = after ? plait_range_length(own) : plait_chain_length(chain, i, frames);
        if (!each->type->begin)
            continue;
        plait_float_mode mode = enter_operator();
        PLAIT_TRY(leave_operator(mode, chain, i, each->type->begin(each, stream)));
    }
    return PLAIT_OK;
}

/* The frames that an operator works on in a pass; empty if the pass ends before the operator
 * runs. */
static plait_range find_work_range(const plait_chain *chain, const plait_pass *pass, int index) {
    int after = chain->runs_after[index];
    return after < pass->depth ? pass->steps[after].output : (plait_range){0, 0};
}

static plait_range clip_to_segment(const plait_chain *chain, plait_range range) {
    return (plait_range){plait_max(range.start, 0),
                         plait_min(range.stop, chain->operators[0]->length)};
}

/* The recording's frames that an operator inspects in a pass, which may be none. */
static plait_range find_inspected(const plait_chain *chain, const plait_pass *pass, int index) {
    const plait_operator *each = chain->operators[index];
    plait_range work = find_work_range(chain, pass, index);
    if (!each->type->inspect || work.start == work.stop)
        return (plait_range){0, 0};
    plait_fraction back =
        plait_signal_ratio(&chain->input, plait_chain_signal(chain, chain->runs_after[index] + 1));
    return clip_to_segment(chain,
                           (plait_range){plait_scale_down(work.start, back) - each->raw_reach,
                                         plait_scale_up(work.stop, back) + each->raw_reach});
}

static void widen(plait_range *range, plait_range to_hold) {
    if (to_hold.start < to_hold.stop)
        *range = (plait_range){plait_min(range->start, to_hold.start),
                               plait_max(range->stop, to_hold.stop)};
}

/* Widens the pass's input to what the digital channels need. A causal chain may run live, where no
 * frame is known to be the last, so it never takes the tail. */
static void plan_digital(const plait_chain *chain, plait_range wanted, plait_pass *pass) {
    int64_t length = chain->operators[0]->length;
    bool causal = true;
    for (int i = 0; i < chain->count; i++)
        causal &= plait_chain_is_causal_at(chain, i);
    plait_digital_change change = plait_chain_digital_change(chain);
    plait_range source = plait_digital_source(change, wanted);
    pass->takes_tail = !causal && !chain->retiming && plait_digital_reach(change) > 0 &&
                       wanted.stop == plait_chain_length(chain, chain->count, length);
    if (pass->takes_tail)
        source.stop = length;
    widen(&pass->input, clip_to_segment(chain, source));
}

/* Walks from the last operator to the first, asking each which input it needs for what the next one
 * wants. An operator that must first see other input returns an empty output, and the pass then
 * ends with it. */
void plait_chain_plan(plait_chain *chain, int depth, plait_range wanted, plait_pass *pass) {
    pass->depth = depth;
    pass->delivers = true;
    pass->takes_tail = false;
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
        widen(&pass->input, find_inspected(chain, pass, i));
    if (pass->delivers && depth > 0 && depth == chain->count && keeps_digital(chain))
        plan_digital(chain, pass->steps[depth - 1].output, pass);
    for (int i = 0; i < pass->depth; i++)
        if (chain->operators[i]->type->commit)
            chain->operators[i]->type->commit(chain->operators[i], &pass->steps[i]);
}

plait_frames plait_chain_input_frames(const plait_chain *chain, const plait_pass *pass) {
    plait_columns columns =
        plait_columns_in_layout(chain->input.columns, pass->depth > 0 && chain->packed[0]);
    return (plait_frames){.buffer = chain->main,
                          .first = 0,
                          .range = pass->input,
                          .columns = columns,
                          .spare = chain->spare};
}

static plait_status inspect_input(plait_chain *chain, plait_stream *stream, const plait_pass *pass,
                                  plait_frames input) {
    for (int i = 0; i < pass->depth; i++) {
        plait_operator *each = chain->operators[i];
        plait_range range = find_inspected(chain, pass, i);
        if (range.start >= range.stop)
            continue;
        plait_float_mode mode = enter_operator();
        PLAIT_TRY(leave_operator(
            mode, chain, i, each->type->inspect(each, stream, plait_frames_part(input, range))));
    }
    return PLAIT_OK;
}

static plait_status run_operator(plait_chain *chain, int index, plait_stream *stream,
                                 const plait_pass *pass, plait_frames *frames) {
    plait_operator *each = chain->operators[index];
    plait_step step = pass->steps[index];
    if (each->type->inspect)
        step.input = step.output = find_work_range(chain, pass, index);
    if (chain->absorbed[index] || (each->type->inspect && step.output.start == step.output.stop))
        return PLAIT_OK;
    PLAIT_TRY(plait_frames_set_layout(stream, frames, chain->packed[index]));
    plait_float_mode mode = enter_operator();
    return leave_operator(mode, chain, index, each->type->run(each, stream, &step, frames));
}

static plait_status rescale(plait_operator *rescaler, plait_stream *stream, plait_range range,
                            plait_frames *frames) {
    if (!rescaler || range.start == range.stop)
        return PLAIT_OK;
    return rescaler->type->run(rescaler, stream, &(plait_step){.input = range, .output = range},
                               frames);
}

plait_status plait_chain_run(plait_chain *chain, plait_stream *stream, const plait_pass *pass,
                             plait_frames *frames) {
    PLAIT_TRY(inspect_input(chain, stream, pass, *frames));
    if (pass->depth > 0)
        *frames = plait_frames_part(*frames, pass->steps[0].input);
    for (int depth = 0; depth < pass->depth; depth++) {
        for (int i = depth; i >= 0; i--)
            if (chain->runs_after[i] == depth)
                PLAIT_TRY(run_operator(chain, i, stream, pass, frames));
        PLAIT_TRY(rescale(chain->rescalers[depth], stream, pass->steps[depth].output, frames));
    }
    return PLAIT_OK;
}

plait_status plait_chain_observe(plait_chain *chain, int index, plait_stream *stream,
                                 plait_frames frames) {
    plait_operator *unfitted = chain->operators[index];
    plait_float_mode mode = enter_operator();
    return leave_operator(mode, chain, index, unfitted->type->observe(unfitted, stream, frames));
}

plait_status plait_chain_fit(plait_chain *chain, int index, plait_stream *stream) {
    plait_operator *unfitted = chain->operators[index];
    plait_float_mode mode = enter_operator();
    PLAIT_TRY(
        leave_operator(mode, chain, index, unfitted->type->fit(unfitted, stream, chain->observer)));
    if (unfitted->observes_again)
        return PLAIT_OK;
    PLAIT_TRY(plait_entry_store_fit(&chain->entries[index], unfitted->coefficients));
    unfitted->unfitted = false;
    return PLAIT_OK;
}
