/* A job on an engine: the stations that each pass goes through. */
#include "pipeline/engine/engine.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/narrow/narrow.h"
#include "pipeline/engine/conveyor.h"
#include "recording/convert.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct run {
    plait_engine *engine;
    plait_job *job;
    int depth;        /* operators that take part */
    int64_t chunk;    /* at that depth */
    bool overlaps;    /* false: passes take turns, on one thread and one stream */
    plait_span input; /* if it has a buffer, the recording is not read */
    const plait_segment *segment;
    plait_range source, target; /* the segment's frames, in the recording and at that depth */
    int range;                  /* of the job, being planned */
    int64_t next;               /* frame to plan */
    plait_progress progress;
} run;

/* From the frame numbers of a segment to those of the whole. */
static plait_range absolute(plait_range segment, plait_range range) {
    return (plait_range){range.start + segment.start, range.stop + segment.start};
}

/* Moves on to the next frame that the job wants, and returns whether it is in this segment. */
static bool find_work(run *self) {
    const plait_job *job = self->job;
    while (self->range < job->range_count && self->next >= job->ranges[self->range].stop)
        self->range++;
    if (self->range == job->range_count)
        return false;
    self->next = plait_max(self->next, job->ranges[self->range].start);
    return self->next < self->target.stop;
}

static bool plan(void *context, int index) {
    run *self = context;
    if (!find_work(self))
        return false;
    plait_engine *engine = self->engine;
    plait_slot *slot = &engine->slots[index];
    plait_range range = self->job->ranges[self->range];

    /* Chunks end on multiples of their length, as the filters' blocks do. */
    int64_t origin = self->target.start, start = self->next - origin;
    int64_t stop = plait_min(range.stop, self->target.stop) - origin;
    if (stop - start > self->chunk)
        stop = plait_round_down(start, self->chunk) + self->chunk;
    slot->wanted = (plait_range){start, stop};

    plait_chain_plan(engine->chain, self->depth, slot->wanted, &slot->pass);
    if (slot->pass.delivers)
        self->next = origin + stop;
    return true;
}

/* Where a pass's frames are on the host: in the job's own span if it has one, else in the slot. */
static plait_span host_span(const plait_port *port, plait_span of_job, const plait_mirror *of_slot,
                            plait_range range) {
    int64_t channels = plait_description_channels(port->stored);
    if (!of_job.buffer)
        return (plait_span){of_slot->host, 0, plait_range_length(range) * channels};
    return (plait_span){of_job.buffer, of_job.first + range.start * channels,
                        plait_range_length(range) * channels};
}

static plait_span input_span(const run *self, const plait_slot *slot) {
    return host_span(&self->engine->input, self->input, &slot->input,
                     absolute(self->source, slot->pass.input));
}

static plait_span output_span(const run *self, const plait_slot *slot) {
    plait_range segment = {self->target.start - self->job->ranges->start, 0};
    return host_span(&self->engine->output, self->job->output, &slot->output,
                     absolute(segment, slot->wanted));
}

/* Where kernels find what is in `span`: the span itself, if it needs no copy. */
static plait_span device_span(const plait_mirror *mirror, plait_span span) {
    return mirror->device && plait_span_data(span) ? (plait_span){mirror->device, 0, span.count}
                                                   : span;
}

static plait_status copy_if_apart(plait_stream *stream, plait_span to, plait_span from) {
    return to.buffer == from.buffer ? PLAIT_OK : plait_stream_copy(stream, to, from);
}

/* So that the conversion refuses nothing in channels that have no bearing on the output. */
static void clear_unread(const plait_engine *engine, int64_t frames) {
    const plait_port *port = &engine->input;
    int64_t channels = plait_description_channels(port->stored);
    size_t size = plait_dtype_size(plait_description_dtype(port->stored));
    for (int64_t channel = 0; channel < channels; channel++)
        for (int64_t frame = 0; engine->chain->unread[channel] && frame < frames; frame++)
            memset((char *)port->unconverted + (size_t)(frame * channels + channel) * size, 0,
                   size);
}

static plait_status load(void *context, int index) {
    const run *self = context;
    const plait_engine *engine = self->engine;
    if (self->input.buffer)
        return PLAIT_OK;
    const plait_slot *slot = &engine->slots[index];
    const plait_port *port = &engine->input;
    plait_range range = absolute(self->source, slot->pass.input);
    void *staged = plait_span_data(plait_buffer_span(slot->input.host));
    plait_recording *source = self->job->source ? self->job->source : engine->recording;
    if (!port->unconverted)
        return plait_recording_read(source, range, staged);
    int64_t clipped = 0; /* such a value is beyond the ceiling, and decoding refuses it */
    PLAIT_TRY(plait_recording_read(source, range, port->unconverted));
    clear_unread(engine, plait_range_length(range));
    return plait_convert_frames(port->staged, staged, port->stored, port->unconverted, range,
                                &clipped);
}

static plait_status compute(const run *self, const plait_slot *slot, plait_span input,
                            plait_span output, plait_span tally) {
    const plait_engine *engine = self->engine;
    plait_stream *stream = engine->compute;
    plait_frames frames = plait_chain_entrance(engine->chain, &slot->pass);
    PLAIT_TRY(plait_codec_decode(engine->codec, stream, input, tally, frames));
    PLAIT_TRY(plait_chain_run(engine->chain, stream, &slot->pass, &frames));
    if (!slot->pass.delivers)
        return PLAIT_OK;
    if (!self->job->scanner)
        return plait_codec_encode(engine->codec, stream, frames, slot->pass.takes_tail, tally,
                                  output);
    PLAIT_TRY(plait_frames_set_layout(stream, &frames, false));
    return self->job->scanner(self->job->context, stream, frames, self->segment);
}

static plait_status hand_over(plait_stream *from, plait_event *event, plait_stream *to) {
    if (from == to)
        return PLAIT_OK;
    PLAIT_TRY(plait_event_record(event, from));
    return plait_stream_follow(to, event);
}

static plait_status launch(void *context, int index) {
    run *self = context;
    const plait_engine *engine = self->engine;
    const plait_slot *slot = &engine->slots[index];
    plait_span input = input_span(self, slot);
    plait_span output = output_span(self, slot);
    plait_span tally = plait_buffer_span(slot->tally.host);
    plait_span device_input = device_span(&slot->input, input);
    plait_span device_output = device_span(&slot->output, output);
    plait_span device_tally = device_span(&slot->tally, tally);
    plait_stream *upload = self->overlaps ? engine->upload : engine->compute;
    plait_stream *download = self->overlaps ? engine->download : engine->compute;

    PLAIT_TRY(copy_if_apart(upload, device_input, input));
    PLAIT_TRY(hand_over(upload, slot->uploaded, engine->compute));
    PLAIT_TRY(compute(self, slot, device_input, device_output, device_tally));
    PLAIT_TRY(hand_over(engine->compute, slot->computed, download));
    if (slot->pass.delivers && !self->job->scanner)
        PLAIT_TRY(copy_if_apart(download, output, device_output));
    PLAIT_TRY(copy_if_apart(download, tally, device_tally));
    if (self->overlaps)
        PLAIT_TRY(plait_event_record(slot->downloaded, download));

    if (slot->pass.delivers)
        self->progress.done += plait_range_length(slot->wanted);
    return plait_observer_report(self->job->observer, self->progress);
}

static plait_status refuse_sample(const run *self, const plait_slot *slot, int64_t index) {
    const plait_description *input = self->engine->input.staged;
    int channels = plait_description_channels(input);
    const float *values = plait_span_data(input_span(self, slot));
    bool floats = plait_description_dtype(input) == PLAIT_FLOAT32;
    const char *fault = floats && !values          ? "not finite, or beyond 7e16"
                        : !floats                  ? "beyond 7e16"
                        : isnan(values[index])     ? "not finite (NaN)"
                        : !isfinite(values[index]) ? "not finite (infinity)"
                                                   : "beyond 7e16";
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "channel %s is %s at sample %" PRId64,
                      plait_description_channel(input, (int)(index % channels))->name, fault,
                      absolute(self->source, slot->pass.input).start + index / channels);
}

static plait_status refuse_pulse(const run *self, const plait_slot *slot, int64_t index) {
    const plait_signal *input = &self->engine->chain->input;
    int digital = plait_description_channels(input->description) - input->columns.analogue;
    int channel = 0;
    while (input->places[channel] != input->columns.width + index % digital)
        channel++;
    return PLAIT_FAIL(PLAIT_ERROR_DATA,
                      "digital channel %s has more pulses near sample %" PRId64
                      " than the new rate can hold: drop the channel, or change the rate with "
                      "digital=merge",
                      plait_description_channel(input->description, channel)->name,
                      absolute(self->source, slot->pass.input).start + index / digital);
}

static plait_status retire(void *context, int index) {
    const run *self = context;
    plait_job *job = self->job;
    plait_slot *slot = &self->engine->slots[index];
    PLAIT_TRY(self->overlaps ? plait_event_wait(slot->downloaded)
                             : plait_stream_wait(self->engine->compute));
    const uint32_t *tally = plait_span_data(plait_buffer_span(slot->tally.host));
    if (tally[PLAIT_COUNTER_FAULT] != PLAIT_COUNTER_NO_FAULT)
        return refuse_sample(self, slot, tally[PLAIT_COUNTER_FAULT]);
    if (tally[PLAIT_COUNTER_LOST_CHANGE] != PLAIT_COUNTER_NO_FAULT)
        return refuse_pulse(self, slot, tally[PLAIT_COUNTER_LOST_CHANGE]);
    int64_t clipped = tally[PLAIT_COUNTER_CLIPPED] - slot->clipped;
    slot->clipped = tally[PLAIT_COUNTER_CLIPPED];
    if (!slot->pass.delivers || !job->sink) {
        job->clipped += clipped;
        return PLAIT_OK;
    }

    const plait_port *port = &self->engine->output;
    const void *staged = plait_span_data(plait_buffer_span(slot->output.host));
    if (port->unconverted)
        PLAIT_TRY(plait_convert_frames(port->stored, port->unconverted, port->staged, staged,
                                       absolute(self->target, slot->wanted), &clipped));
    return plait_job_deliver(job, port->unconverted ? port->unconverted : staged,
                             plait_range_length(slot->wanted), clipped);
}

static plait_status clear_tallies(plait_engine *engine) {
    const uint32_t clear[PLAIT_COUNTER_COUNT] = {[PLAIT_COUNTER_FAULT] = PLAIT_COUNTER_NO_FAULT,
                                                 [PLAIT_COUNTER_LOST_CHANGE] =
                                                     PLAIT_COUNTER_NO_FAULT};
    for (int i = 0; i < engine->slot_count; i++) {
        plait_slot *slot = &engine->slots[i];
        plait_span tally = device_span(&slot->tally, plait_buffer_span(slot->tally.host));
        PLAIT_TRY(plait_stream_write(engine->compute, tally, clear));
        slot->clipped = 0;
    }
    return PLAIT_OK;
}

/* Returns the recording's segment. */
static const plait_segment *enter_segment(run *self, int64_t index) {
    const plait_chain *chain = self->engine->chain;
    const plait_segment *source = plait_description_segment(chain->input.description, index);
    self->segment =
        plait_description_segment(plait_chain_signal(chain, self->depth)->description, index);
    self->source = self->job->length ? (plait_range){0, self->job->length} : source->frames;
    if (self->source.stop == PLAIT_UNKNOWN_FRAMES)
        self->source.stop = PLAIT_ENDLESS_FRAMES;
    self->target.start = self->segment->frames.start;
    self->target.stop = self->target.start +
                        plait_chain_length(chain, self->depth, plait_range_length(self->source));
    return source;
}

static plait_status run_segments(run *self) {
    plait_engine *engine = self->engine;
    int slots = self->overlaps ? engine->slot_count : 1;
    if (!engine->segment)
        PLAIT_TRY(clear_tallies(engine));
    for (int64_t i = 0; i < plait_description_segment_count(engine->input.stored); i++) {
        const plait_segment *segment = enter_segment(self, i);
        if (!find_work(self))
            continue;
        /* What the chain has studied holds only for the same segment of the same samples. */
        if (segment != engine->segment || self->job->length != engine->length ||
            self->job->input.buffer || engine->studied_stand_in)
            PLAIT_TRY(plait_chain_begin(engine->chain, engine->compute, i,
                                        plait_range_length(self->source)));
        engine->length = self->job->length;
        engine->segment = segment;
        engine->studied_stand_in = self->job->input.buffer != NULL;
        PLAIT_TRY(plait_conveyor_run(&(plait_conveyor){slots, self, plan, load, launch, retire}));
    }
    return PLAIT_OK;
}

static bool is_on_device(plait_span span) {
    return span.buffer && !plait_span_data(span);
}

/* Such passes have nothing to overlap, and are too few to repay starting threads. */
static bool takes_long_chunks(const plait_engine *engine, const plait_job *job) {
    return engine->long_chunk > engine->chunk && (!job->input.buffer || is_on_device(job->input)) &&
           (job->scanner || is_on_device(job->output));
}

plait_status plait_engine_run(plait_engine *engine, plait_job *job) {
    /* The child of a fork lacks the page-locked memory, so it must fail before it loads. */
    PLAIT_TRY(plait_stream_wait(engine->upload));
    if (engine->resident.buffer && job->input.buffer && !is_on_device(job->input))
        PLAIT_TRY(plait_engine_make_inlets(engine));
    int depth = engine->chain->count - job->skipped;
    int64_t chunk = takes_long_chunks(engine, job) ? engine->long_chunk : engine->chunk;
    run self = {engine, job, depth, plait_chain_demand(engine->chain, depth, chunk).chunk,
                .progress = {.activity = job->activity}};
    plait_array_storage storage;
    plait_array *in_place =
        plait_engine_wrap(engine, &engine->input,
                          job->source ? NULL : plait_recording_traits(engine->recording).packed,
                          plait_description_frames(engine->input.stored), &storage);
    self.input = job->input.buffer ? job->input
                 : in_place        ? plait_array_span(in_place)
                                   : engine->resident;
    for (int i = 0; i < job->range_count; i++)
        self.progress.total += plait_range_length(job->ranges[i]);
    bool moves_frames = !self.input.buffer || job->sink || engine->slots->output.device;
    self.overlaps = moves_frames && chunk == engine->chunk && self.progress.total > self.chunk;
    plait_error error = {0};
    plait_error_keep(&error, run_segments(&self));
    if (error.status != PLAIT_OK) {
        /* Passes were planned that never ran, and others may still be running. */
        engine->segment = NULL;
        plait_stream_wait(engine->upload);
        plait_stream_wait(engine->compute);
        plait_stream_wait(engine->download);
    }
    plait_array_release(in_place);
    return plait_error_raise(&error);
}
