/* Opening one stream, from files of blocks or from the files beside a header. */
#include "formats/intan/intan.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/clock.h"
#include "formats/format.h"
#include "formats/raw.h"
#include "recording/fraction.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

enum {
    SEARCH_STRIDE = 1 << 20 /* frames; few enough that their numbers cannot wrap twice */
};

typedef struct opening {
    plait_observer observer;
    plait_intan_signal stream;
    const char *header_path;
    plait_intan header;
    int64_t divisor; /* of the stream */
    int *sources;    /* the index in the header of each of its channels */
    int channels;
    int64_t frames;
    plait_packets packets;
    plait_clock clock;
    const plait_intan *numbered; /* the file whose numbers are being searched */
    plait_description *description;
} opening;

/* The numbers have 32 bits, and wrap after 20 hours at 30 kHz. */
static plait_status read_time(void *context, int64_t frame, int64_t *time) {
    const opening *job = context;
    uint32_t number = 0;
    PLAIT_TRY(
        plait_intan_read_number(job->numbered, (frame - job->frames) * job->divisor, &number));
    *time = job->clock.latest.time + (int32_t)(number - (uint32_t)job->clock.latest.time);
    return PLAIT_OK;
}

/* Appends the frames that a file has numbers for. */
static plait_status search_numbers(opening *job, const plait_intan *numbered, int64_t frames,
                                   const char *path) {
    job->numbered = numbered;
    plait_status status =
        plait_clock_search(&job->clock, (plait_range){job->frames, job->frames + frames},
                           SEARCH_STRIDE, read_time, job);
    job->numbered = NULL;
    job->frames += frames;
    return plait_metadata_wrap_error(status, path);
}

/* Lists the stream's channels in `sources`, in the order of a block. */
static void order_channels(opening *job) {
    for (plait_intan_signal signal = 0; signal < PLAIT_INTAN_SIGNALS; signal++)
        for (int i = 0; plait_intan_stream(signal) == job->stream && i < job->header.count; i++)
            if (job->header.channels[i].signal == signal)
                job->sources[job->channels++] = i;
}

/* Whether two of the header's channels are lines of one digital word. */
static bool share_word(const opening *job, int one, int other) {
    plait_intan_signal signal = job->header.channels[one].signal;
    return plait_intan_is_digital(signal) && job->header.channels[other].signal == signal;
}

/* Leaves one line of each digital word in `sources`. */
static void merge_lines(opening *job) {
    int kept = 0;
    for (int i = 0; i < job->channels; i++)
        if (kept == 0 || !share_word(job, job->sources[kept - 1], job->sources[i]))
            job->sources[kept++] = job->sources[i];
    job->channels = kept;
}

/* Appends one file of blocks to the stream: a run of packets for each of the stream's kinds of
 * signal, with one block as a packet. The file's sample numbers are then searched for gaps. */
static plait_status add_blocks(opening *job, const plait_intan *intan, const char *path) {
    int64_t frames = intan->blocks * intan->block_frames / job->divisor;
    int64_t spare = (plait_file_size(intan->file) - intan->header_bytes) % intan->block_bytes;
    if (spare != 0)
        plait_observer_warn(job->observer,
                            "'%s' ends with %" PRId64 " bytes of a block of %" PRId64
                            ", which are not read: it was cut short",
                            path, spare, intan->block_bytes);
    PLAIT_TRY(plait_packets_add_file(&job->packets, path));
    int channel = 0;
    for (plait_intan_signal signal = 0; signal < PLAIT_INTAN_SIGNALS; signal++) {
        plait_packet_run run = plait_intan_locate(intan, signal);
        if (plait_intan_stream(signal) != job->stream || run.channels == 0)
            continue;
        run.frames = (plait_range){job->frames, job->frames + frames};
        run.file = job->packets.file_count - 1;
        run.first_channel = channel;
        channel += run.channels;
        PLAIT_TRY(plait_packets_add_run(&job->packets, run));
    }
    return search_numbers(job, intan, frames, path);
}

/* Adds the header's own file, and those in the folder that continue it. */
static plait_status add_series(opening *job, const char *folder) {
    plait_listing paths = {0};
    plait_intan_series files = {0};
    plait_status status = plait_list_by_extension(folder, plait_intan_extensions, &paths);
    size_t first = 0;
    while (status == PLAIT_OK && first < paths.count &&
           strcmp(paths.names[first], job->header_path) != 0)
        first++;
    for (size_t i = first; status == PLAIT_OK && i < paths.count; i++) {
        bool continues = false;
        status = plait_intan_series_step(&files, paths.names[i], &continues);
        if (status != PLAIT_OK || files.next.file)
            continue;
        if (i > first && !continues)
            break;
        status = add_blocks(job, &files.latest, paths.names[i]);
    }
    if (status == PLAIT_OK && (job->frames == 0 || first == paths.count))
        status = PLAIT_FAIL(PLAIT_ERROR_IO, "'%s' has changed since it was listed", folder);
    plait_intan_series_release(&files);
    plait_listing_release(&paths);
    return status;
}

/* The files beside a header, which a crash leaves with different lengths. */
typedef struct loose_files {
    plait_text path, shortest;
    plait_intan numbers;  /* time.dat, as blocks of one sample */
    int64_t fewest, most; /* frames */
    int kept;             /* channels that have a file */
} loose_files;

static plait_status note_length(loose_files *files, int64_t frames) {
    files->most = plait_max(files->most, frames);
    if (frames >= files->fewest)
        return PLAIT_OK;
    files->fewest = frames;
    plait_text_release(&files->shortest);
    plait_text_append(&files->shortest, files->path.data);
    return plait_text_status(&files->shortest);
}

/* Adds the file at `files->path`, which has one channel or all of a signal. */
static plait_status add_loose_file(opening *job, loose_files *files,
                                   const plait_intan_channel *source, bool alone, int channel) {
    plait_packet_run run = plait_intan_locate(&job->header, source->signal);
    run = (plait_packet_run){.first_channel = channel,
                             .channels = alone ? 1 : run.channels,
                             .file = job->packets.file_count,
                             .packet_frames = 1,
                             .coding = run.coding,
                             .bit = source->bit};
    if (source->signal == PLAIT_INTAN_AMPLIFIER)
        run.coding = PLAIT_SAMPLE_SIGNED;
    if (alone && plait_intan_is_digital(source->signal))
        run.coding = PLAIT_SAMPLE_BIT;
    size_t frame_bytes = (size_t)run.channels * sizeof(int16_t);
    int64_t stored = 0;
    PLAIT_TRY(plait_raw_count_frames(files->path.data, 0, frame_bytes, job->observer, &stored));
    /* The recorder repeats each sample of a slow signal, to give it the amplifiers' rate. */
    int64_t repeats = stored == files->numbers.blocks / job->divisor ? 1 : job->divisor;
    run.packet_bytes = repeats * (int64_t)frame_bytes;
    PLAIT_TRY(note_length(files, stored / repeats));
    PLAIT_TRY(plait_packets_add_file(&job->packets, files->path.data));
    return plait_packets_add_run(&job->packets, run);
}

/* Leaves a channel that has no file out of `sources`, unless it is an electrode: the rest would
 * then be in the wrong places. The recorder saves a stimulus only for channels that give one. */
static plait_status add_loose_channel(opening *job, loose_files *files, int index, int *channel) {
    const plait_intan_channel *source = &job->header.channels[index];
    bool found = false, alone = false;
    PLAIT_TRY(plait_intan_find_samples(job->header_path, source, &files->path, &found, &alone));
    if (!found && source->signal == PLAIT_INTAN_AMPLIFIER)
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "'%s' has no samples, and neither amplifier.dat nor '%s' is beside it",
                          job->header_path, plait_path_name(files->path.data));
    if (!found && source->signal != PLAIT_INTAN_STIMULUS)
        plait_observer_warn(job->observer, "'%s' lists the channel '%s', which has no file",
                            job->header_path, source->native_name);
    if (!found)
        return PLAIT_OK;
    int before = files->kept > 0 ? job->sources[files->kept - 1] : -1;
    *channel += before < 0 || !share_word(job, before, index);
    job->sources[files->kept++] = index;
    if (!alone && before >= 0 && job->header.channels[before].signal == source->signal)
        return PLAIT_OK;
    return add_loose_file(job, files, source, alone, *channel);
}

static plait_status open_numbers(const opening *job, loose_files *files) {
    bool found = false;
    PLAIT_TRY(plait_intan_find_beside(job->header_path, PLAIT_INTAN_NUMBERS, &files->path, &found));
    if (!found)
        return PLAIT_OK;
    plait_intan *numbers = &files->numbers;
    PLAIT_TRY(plait_file_open(files->path.data, &numbers->file));
    numbers->block_frames = 1;
    numbers->block_bytes = sizeof(int32_t);
    numbers->blocks = plait_file_size(numbers->file) / numbers->block_bytes;
    return PLAIT_OK;
}

/* Builds the stream from the separate sample files beside a header. These may differ a little in
 * length, so all are cut to the shortest. Gaps can be found only as far as the file of sample
 * numbers goes. */
static plait_status add_loose_files(opening *job, loose_files *files) {
    PLAIT_TRY(open_numbers(job, files));
    int64_t numbered = files->numbers.blocks / job->divisor;
    if (files->numbers.file)
        PLAIT_TRY(plait_packets_add_file(&job->packets, files->path.data));
    files->most = numbered;
    for (int i = 0, channel = -1; i < job->channels; i++)
        PLAIT_TRY(add_loose_channel(job, files, job->sources[i], &channel));
    job->channels = files->kept;
    if (job->channels == 0 || files->fewest == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has no samples of that stream", job->header_path);
    PLAIT_TRY(plait_packets_check_shortfall(files->shortest.data,
                                            (double)(files->most - files->fewest) *
                                                job->clock.period / job->clock.hertz,
                                            job->observer));
    if (numbered < files->fewest)
        plait_observer_warn(job->observer,
                            "'%s' has %s sample numbers in " PLAIT_INTAN_NUMBERS
                            ", so lost samples may go unnoticed",
                            job->header_path, numbered ? "too few" : "no");
    if (numbered > 0)
        PLAIT_TRY(search_numbers(job, &files->numbers, plait_min(numbered, files->fewest),
                                 job->header_path));
    job->frames = files->fewest;
    for (int64_t i = 0; i < job->packets.run_count; i++)
        job->packets.runs[i].frames.stop = job->frames;
    return PLAIT_OK;
}

static plait_status add_files(opening *job, const char *folder) {
    if (job->header.blocks > 0)
        return *folder ? add_series(job, folder) : add_blocks(job, &job->header, job->header_path);
    loose_files files = {.fewest = INT64_MAX};
    plait_status status = add_loose_files(job, &files);
    plait_text_release(&files.path);
    plait_text_release(&files.shortest);
    plait_intan_release(&files.numbers);
    return status;
}

static plait_status describe(opening *job) {
    plait_fraction rate = job->header.rate;
    if (!plait_fraction_reduce(rate.numerator, (plait_wide)rate.denominator * job->divisor, &rate))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its rate is too low");
    PLAIT_TRY(
        plait_description_create(job->channels, job->frames, rate, PLAIT_INT16, &job->description));
    for (int i = 0; i < job->channels; i++)
        PLAIT_TRY(plait_intan_describe(&job->header, &job->header.channels[job->sources[i]],
                                       job->description, i));
    return plait_description_set_source(job->description, "intan", NULL);
}

static plait_status open_stream(opening *job, const plait_location *location,
                                plait_recording **recording) {
    /* The metadata are the header of a file such as amplifier.dat, or the folder of a series. */
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(location->metadata, &facts));
    bool has_header = facts.kind == PLAIT_PATH_FILE;
    const char *folder = has_header ? "" : location->metadata;
    job->header_path = has_header ? location->metadata : location->samples;
    PLAIT_TRY(plait_intan_open(job->header_path, &job->header));
    job->divisor = plait_intan_divisor(&job->header, job->stream);
    job->clock = (plait_clock){.hertz = plait_fraction_to_double(job->header.rate),
                               .period = (double)job->divisor};
    job->sources = plait_allocate((size_t)job->header.count, sizeof *job->sources);
    if (!job->sources)
        return PLAIT_ERROR_MEMORY;
    order_channels(job);
    PLAIT_TRY(add_files(job, folder));
    merge_lines(job);
    PLAIT_TRY(plait_metadata_wrap_error(describe(job), job->header_path));
    PLAIT_TRY(plait_clock_apply(&job->clock, *folder ? folder : job->header_path, job->observer,
                                job->description));
    return plait_packets_open(&job->packets, job->description, recording);
}

static plait_status open_intan(const plait_location *location, const plait_open_options *options,
                               plait_recording **recording) {
    opening job = {.observer = options->observer, .stream = (plait_intan_signal)location->number};
    plait_status status = open_stream(&job, location, recording);
    plait_description_release(job.description);
    plait_clock_release(&job.clock);
    plait_packets_release(&job.packets);
    plait_free(job.sources);
    plait_intan_release(&job.header);
    return status;
}

const plait_format plait_intan_format = {
    .detect = plait_intan_detect,
    .signatures = (const char *const[]){"\x02\x27\x91\xC6", "\xAC\x27\x91\xD6", NULL},
    .open = open_intan,
};
