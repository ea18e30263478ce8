/* Running a job on an engine: the plan, load, launch and retire steps of each pass. */
#include "pipeline/engine/engine.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/edits.h"
#include "dsp/narrow/narrow.h"
#include "pipeline/engine/staged_loop.h"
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
    bool overlaps;    /* false: passes run one at a time, on one thread and one stream */
    plait_span input; /* if it has a buffer, the recording is not read */
    const plait_segment *segment;
    plait_range source, target; /* the segment's frames, in the recording and at that depth */
    int range;                  /* the index of the job's range that is being planned */
    int64_t next;               /* the next frame to plan */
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

/* Plans the next pass into a slot. A pass that only prepares a filter's state delivers nothing, and
 * the same chunk is planned again. */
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
static plait_span host_span(const plait_converter *converter, plait_span of_job,
                            const plait_buffer_pair *of_slot, plait_range range) {
    int64_t channels = plait_description_channels(converter->stored);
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
static plait_span device_span(const plait_buffer_pair *pair, plait_span span) {
    return pair->device && plait_span_data(span) ? (plait_span){pair->device, 0, span.count} : span;
}

static plait_status copy_if_apart(plait_stream *stream, plait_span to, plait_span from) {
    return to.buffer == from.buffer ? PLAIT_OK : plait_stream_copy(stream, to, from);
}

/* Zeroes the channels that do not affect the output, so that a bad sample in one of them does not
 * fail the conversion. */
static void clear_unread(const plait_engine *engine, int64_t frames) {
    const plait_converter *converter = &engine->input;
    int64_t channels = plait_description_channels(converter->stored);
    size_t size = plait_dtype_size(plait_description_dtype(converter->stored));
    for (int64_t channel = 0; channel < channels; channel++)
        for (int64_t frame = 0; engine->chain->unread[channel] && frame < frames; frame++)
            memset((char *)converter->unconverted + (size_t)(frame * channels + channel) * size, 0,
                   size);
}

/* Reads a pass's input into its slot, and converts it if the device cannot read its type. */
static plait_status load(void *context, int index) {
    const run *self = context;
    const plait_engine *engine = self->engine;
    if (self->input.buffer)
        return PLAIT_OK;
    const plait_slot *slot = &engine->slots[index];
    const plait_converter *converter = &engine->input;
    plait_range range = absolute(self->source, slot->pass.input);
    void *staged = plait_span_data(plait_buffer_span(slot->input.host));
    plait_recording *source = self->job->input_view ? self->job->input_view : engine->recording;
    if (!converter->unconverted)
        return plait_recording_read(source, range, staged);
    int64_t clipped = 0; /* unused: decoding rejects any value large enough to be clipped here */
    PLAIT_TRY(plait_recording_read(source, range, converter->unconverted));
    clear_unread(engine, plait_range_length(range));
    return plait_convert_frames(converter->staged, staged, converter->stored,
                                converter->unconverted, range, &clipped);
}

/* Queues one pass on the compute stream: decodes the input and runs the chain. If the pass delivers
 * frames, they are encoded into `output`, or handed to the job's scanner if it has one. */
static plait_status compute(const run *self, const plait_slot *slot, plait_span input,
                            plait_span output, plait_span counters) {
    const plait_engine *engine = self->engine;
    plait_stream *stream = engine->compute;
    plait_frames frames = plait_chain_input_frames(engine->chain, &slot->pass);
    PLAIT_TRY(plait_codec_decode(engine->codec, stream, input, counters, frames));
    for (int i = 0; i < engine->chain->count; i++)
        engine->chain->operators[i]->edits.flags = (plait_span){0};
    PLAIT_TRY(plait_chain_run(engine->chain, stream, &slot->pass, &frames));
    if (!slot->pass.delivers)
        return PLAIT_OK;
    if (!self->job->scanner)
        return plait_codec_encode(engine->codec, stream, frames, slot->pass.takes_tail, counters,
                                  output);
    PLAIT_TRY(plait_frames_set_layout(stream, &frames, false));
    return self->job->scanner(self->job->context, stream, frames, self->segment);
}

/* Queues a copy of the flags that operators set in this pass, since the next overwrites them. */
static plait_status copy_flags(const run *self, plait_slot *slot) {
    const plait_chain *chain = self->engine->chain;
    plait_stream *stream = self->engine->compute;
    for (int i = 0; i < chain->count; i++) {
        const plait_edit_source *source = &chain->operators[i]->edits;
        plait_slot_flags *copy = &slot->flags[i];
        plait_span flags = source->flags;
        copy->frames = (plait_range){0, 0};
        if (!flags.buffer || !self->job->edits)
            continue;
        if (!copy->host)
            PLAIT_TRY(plait_buffer_create(plait_stream_device(stream), PLAIT_ON_HOST, PLAIT_FLOAT32,
                                          plait_buffer_count(flags.buffer), &copy->host));
        PLAIT_TRY(plait_stream_copy(stream, (plait_span){copy->host, 0, flags.count}, flags));
        const plait_operator *last = chain->operators[chain->runs_after[i]];
        copy->frames =
            absolute(plait_description_segment(last->output.description, last->segment)->frames,
                     (plait_range){source->first_flagged, source->first_flagged + flags.count});
    }
    return PLAIT_OK;
}

static plait_status collect_edits(const run *self, const plait_slot *slot) {
    for (int i = 0; i < self->engine->chain->count; i++) {
        const plait_slot_flags *copy = &slot->flags[i];
        if (copy->frames.start < copy->frames.stop)
            PLAIT_TRY(plait_edits_add_flags(
                self->job->edits, i, plait_span_data(plait_buffer_span(copy->host)), copy->frames));
    }
    return PLAIT_OK;
}

/* Makes later work on `to` wait for the work queued so far on `from`. */
static plait_status order_streams(plait_stream *from, plait_event *event, plait_stream *to) {
    if (from == to)
        return PLAIT_OK;
    PLAIT_TRY(plait_event_record(event, from));
    return plait_stream_follow(to, event);
}

/* Queues a pass's upload, kernels and download. If passes overlap, each of the three has its own
 * stream. */
static plait_status launch(void *context, int index) {
    run *self = context;
    plait_engine *engine = self->engine;
    plait_slot *slot = &engine->slots[index];
    plait_span input = input_span(self, slot);
    plait_span output = output_span(self, slot);
    plait_span counters = plait_buffer_span(slot->counters.host);
    plait_span device_input = device_span(&slot->input, input);
    plait_span device_output = device_span(&slot->output, output);
    plait_span device_counters = device_span(&slot->counters, counters);
    plait_stream *upload = self->overlaps ? engine->upload : engine->compute;
    plait_stream *download = self->overlaps ? engine->download : engine->compute;

    PLAIT_TRY(copy_if_apart(upload, device_input, input));
    PLAIT_TRY(order_streams(upload, slot->uploaded, engine->compute));
    PLAIT_TRY(compute(self, slot, device_input, device_output, device_counters));
    PLAIT_TRY(copy_flags(self, slot));
    PLAIT_TRY(order_streams(engine->compute, slot->computed, download));
    if (slot->pass.delivers && !self->job->scanner)
        PLAIT_TRY(copy_if_apart(download, output, device_output));
    PLAIT_TRY(copy_if_apart(download, counters, device_counters));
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

/* Waits for a pass, reports any bad sample that the kernels found, and gives the frames to the
 * sink. */
static plait_status retire(void *context, int index) {
    const run *self = context;
    plait_job *job = self->job;
    plait_slot *slot = &self->engine->slots[index];
    PLAIT_TRY(self->overlaps ? plait_event_wait(slot->downloaded)
                             : plait_stream_wait(self->engine->compute));
    const uint32_t *counters = plait_span_data(plait_buffer_span(slot->counters.host));
    if (counters[PLAIT_COUNTER_FAULT] != PLAIT_COUNTER_NO_FAULT)
        return refuse_sample(self, slot, counters[PLAIT_COUNTER_FAULT]);
    if (counters[PLAIT_COUNTER_LOST_CHANGE] != PLAIT_COUNTER_NO_FAULT)
        return refuse_pulse(self, slot, counters[PLAIT_COUNTER_LOST_CHANGE]);
    PLAIT_TRY(collect_edits(self, slot));
    int64_t clipped = counters[PLAIT_COUNTER_CLIPPED] - slot->clipped;
    slot->clipped = counters[PLAIT_COUNTER_CLIPPED];
    if (!slot->pass.delivers || !job->sink) {
        job->clipped += clipped;
        return PLAIT_OK;
    }

    const plait_converter *converter = &self->engine->output;
    const void *staged = plait_span_data(plait_buffer_span(slot->output.host));
    if (converter->unconverted)
        PLAIT_TRY(plait_convert_frames(converter->stored, converter->unconverted, converter->staged,
                                       staged, absolute(self->target, slot->wanted), &clipped));
    return plait_job_deliver(job, converter->unconverted ? converter->unconverted : staged,
                             plait_range_length(slot->wanted), clipped);
}

static plait_status clear_counters(plait_engine *engine) {
    const uint32_t clear[PLAIT_COUNTER_COUNT] = {[PLAIT_COUNTER_FAULT] = PLAIT_COUNTER_NO_FAULT,
                                                 [PLAIT_COUNTER_LOST_CHANGE] =
                                                     PLAIT_COUNTER_NO_FAULT};
    for (int i = 0; i < engine->slot_count; i++) {
        plait_slot *slot = &engine->slots[i];
        plait_span counters = device_span(&slot->counters, plait_buffer_span(slot->counters.host));
        PLAIT_TRY(plait_stream_write(engine->compute, counters, clear));
        slot->clipped = 0;
    }
    return PLAIT_OK;
}

/* Returns the segment that the operators' state belongs to: the recording's, or on another clock
 * the output's. */
static const plait_segment *enter_segment(run *self, int64_t index) {
    const plait_chain *chain = self->engine->chain;
    bool retimed = plait_chain_is_retimed(chain, self->depth);
    const plait_segment *source = plait_description_segment(
        chain->input.description, retimed ? chain->retiming->segments[index].source : index);
    self->segment =
        plait_description_segment(plait_chain_signal(chain, self->depth)->description, index);
    self->source = self->job->length ? (plait_range){0, self->job->length} : source->frames;
    if (self->source.stop == PLAIT_UNKNOWN_FRAMES)
        self->source.stop = PLAIT_ENDLESS_FRAMES;
    self->target = self->segment->frames;
    if (retimed)
        return self->segment;
    self->target.stop = self->target.start +
                        plait_chain_length(chain, self->depth, plait_range_length(self->source));
    return source;
}

/* Runs the staged loop over each segment in which the job has work. The operators are restarted
 * unless they can carry on from the previous job. */
static plait_status run_segments(run *self) {
    plait_engine *engine = self->engine;
    int slots = self->overlaps ? engine->slot_count : 1;
    if (!engine->segment)
        PLAIT_TRY(clear_counters(engine));
    const plait_description *output = plait_chain_signal(engine->chain, self->depth)->description;
    for (int64_t i = 0; i < plait_description_segment_count(output); i++) {
        const plait_segment *segment = enter_segment(self, i);
        if (!find_work(self))
            continue;
        /* The operators' state is valid only for the same segment of the same samples. */
        if (segment != engine->segment || self->job->length != engine->length ||
            self->job->input.buffer || engine->used_job_input)
            PLAIT_TRY(plait_chain_begin(engine->chain, engine->compute, self->depth, i,
                                        plait_range_length(self->source)));
        plait_codec_begin(engine->codec, i);
        engine->length = self->job->length;
        engine->segment = segment;
        engine->used_job_input = self->job->input.buffer != NULL;
        PLAIT_TRY(plait_staged_loop_run(&(plait_staged_loop){.slots = slots,
                                                             .context = self,
                                                             .plan = plan,
                                                             .load = load,
                                                             .launch = launch,
                                                             .retire = retire}));
    }
    return PLAIT_OK;
}

static bool is_on_device(plait_span span) {
    return span.buffer && !plait_span_data(span);
}

/* A job whose input and output stay on the GPU has no copies to overlap with the kernels, so it
 * runs in a few long passes on the calling thread. */
static bool takes_long_chunks(const plait_engine *engine, const plait_job *job) {
    return engine->long_chunk > engine->chunk && (!job->input.buffer || is_on_device(job->input)) &&
           (job->scanner || is_on_device(job->output));
}

plait_status plait_engine_run(plait_engine *engine, plait_job *job) {
    /* In the child of a fork this wait fails, before anything touches page-locked memory that the
     * child did not inherit. */
    PLAIT_TRY(plait_stream_wait(engine->upload));
    if (engine->resident.buffer && job->input.buffer && !is_on_device(job->input))
        PLAIT_TRY(plait_engine_make_input_buffers(engine));
    int depth = engine->chain->count - job->skipped;
    int64_t chunk = takes_long_chunks(engine, job) ? engine->long_chunk : engine->chunk;
    run self = {.engine = engine,
                .job = job,
                .depth = depth,
                .chunk = plait_chain_demand(engine->chain, depth, chunk).chunk,
                .progress = {.activity = job->activity}};
    plait_array_storage storage;
    plait_array *in_place =
        plait_engine_wrap(engine, &engine->input,
                          job->input_view ? NULL : plait_recording_traits(engine->recording).packed,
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
