/* Blackrock's NSx files: a header, and then interleaved int16. From version 2.2, the samples are in
 * packets that each start with a timestamp. The header's comment and date are never kept. */
#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/blackrock/nev.h"
#include "formats/format.h"
#include "formats/kinds.h"
#include "formats/packets.h"
#include "formats/raw.h"
#include "recording/fraction.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SAMPLE_CLOCK = 30000,  /* in Hz, of which a header gives the sampling period */
    OLD_HEADER_BYTES = 32, /* in version 2.1 */
    BASIC_HEADER_BYTES = 314,
    CHANNEL_BYTES = 66,
    NAME_BYTES = 16,
    LAST_OLD_ELECTRODE = 128, /* version 2.1 numbers the analogue inputs after this */
    SEARCH_STRIDE = 8192      /* frames, which allows a PTP clock to drift by 60 ppm */
};

/* In microvolts. No amplifier has such a range, and every analogue input has more. */
static const double WIDEST_ELECTRODE = 1e6;

static const char *const extensions[] = {".ns1", ".ns2", ".ns3", ".ns4", ".ns5",
                                         ".ns6", ".ns7", ".ns8", ".ns9", NULL};

typedef struct opening {
    const char *path;
    plait_observer observer;
    plait_file *file;
    int time_bytes; /* of a packet's timestamp; 0 in version 2.1, which has no packets */
    int64_t header_bytes, period, channels, frames;
    unsigned char *channel_headers;
    plait_text nev;
    plait_packets packets;
    plait_clock clock;
    plait_description *description;
} opening;

/* Parses the fixed part of the header, and sets `*first_channel` to the offset of the channels'
 * entries. The old "NEURALSG" layout has no timestamps, and leaves `time_bytes` at 0 to show it. */
static plait_status parse_header(opening *job, const unsigned char *bytes, int64_t *first_channel) {
    if (memcmp(bytes, "NEURALSG", 8) == 0) {
        job->period = (int64_t)plait_little_endian(bytes + 24, 4);
        job->channels = (int64_t)plait_little_endian(bytes + 28, 4);
        job->clock.hertz = SAMPLE_CLOCK;
        job->header_bytes = OLD_HEADER_BYTES + job->channels * (int64_t)sizeof(uint32_t);
        *first_channel = OLD_HEADER_BYTES;
        return PLAIT_OK;
    }
    if (memcmp(bytes, "NEUCDFLT", 8) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it is Ripple's NFx, which is not read");
    if (memcmp(bytes, "NEURALCD", 8) != 0 && memcmp(bytes, "BRSMPGRP", 8) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it does not start as a Blackrock NSx file does");
    if (bytes[8] != 2 && bytes[8] != 3)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it is NSx %d.%d, and only versions 2 and 3 are read", bytes[8],
                          bytes[9]);
    job->time_bytes = bytes[8] == 3 ? 8 : 4;
    job->header_bytes = (int64_t)plait_little_endian(bytes + 10, 4);
    job->period = (int64_t)plait_little_endian(bytes + 286, 4);
    job->clock.hertz = (double)plait_little_endian(bytes + 290, 4);
    job->channels = (int64_t)plait_little_endian(bytes + 310, 4);
    *first_channel = BASIC_HEADER_BYTES;
    if (job->header_bytes < BASIC_HEADER_BYTES + job->channels * CHANNEL_BYTES)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its header is too short for its channels");
    return PLAIT_OK;
}

/* Reads and checks the fixed header, and loads the channels' entries (only 4 bytes each in the old
 * layout). The sampling period is stated in ticks of SAMPLE_CLOCK, and is converted to ticks of the
 * timestamps' clock. */
static plait_status read_header(opening *job) {
    unsigned char bytes[BASIC_HEADER_BYTES] = {0};
    int64_t size = plait_file_size(job->file), first = 0;
    PLAIT_TRY(plait_file_read(job->file, 0, bytes, (size_t)plait_min(sizeof bytes, size)));
    PLAIT_TRY(parse_header(job, bytes, &first));
    if (job->header_bytes > size)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it ends within its header");
    PLAIT_TRY(plait_metadata_check_channels(job->channels));
    if (job->period == 0 || job->clock.hertz == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its sampling period or its clock rate is 0");
    job->clock.period = job->clock.hertz * (double)job->period / SAMPLE_CLOCK;
    size_t count = (size_t)job->channels * (job->time_bytes ? CHANNEL_BYTES : sizeof(uint32_t));
    job->channel_headers = plait_allocate(count, 1);
    return job->channel_headers ? plait_file_read(job->file, first, job->channel_headers, count)
                                : PLAIT_ERROR_MEMORY;
}

static int64_t frame_bytes(const opening *job) {
    return job->channels * (int64_t)sizeof(int16_t);
}

/* Appends frames that each come after `skip` other bytes. */
static plait_status add_frames(opening *job, int64_t offset, int64_t skip, int64_t count) {
    job->frames += count;
    return plait_packets_add_run(&job->packets,
                                 (plait_packet_run){.frames = {job->frames - count, job->frames},
                                                    .channels = (int)job->channels,
                                                    .offset = offset,
                                                    .packet_bytes = skip + frame_bytes(job),
                                                    .packet_frames = 1,
                                                    .skip = skip});
}

typedef struct packet {
    bool valid;
    int64_t time, frames;
    int64_t samples, end; /* offsets in the file */
} packet;

static int64_t packet_header_bytes(const opening *job) {
    return 1 + job->time_bytes + (int64_t)sizeof(uint32_t);
}

static plait_status read_packet(const opening *job, int64_t offset, packet *read) {
    unsigned char bytes[16] = {0};
    int64_t samples = offset + packet_header_bytes(job);
    if (samples <= plait_file_size(job->file))
        PLAIT_TRY(plait_file_read(job->file, offset, bytes, (size_t)(samples - offset)));
    int64_t frames = (int64_t)plait_little_endian(bytes + 1 + job->time_bytes, 4);
    *read = (packet){.valid = bytes[0] == 1,
                     .time = (int64_t)plait_little_endian(bytes + 1, job->time_bytes),
                     .frames = frames,
                     .samples = samples,
                     .end = samples + frames * frame_bytes(job)};
    return PLAIT_OK;
}

static plait_status refuse_packet(int64_t offset) {
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is damaged: no packet starts at byte %" PRId64, offset);
}

static plait_status read_frame_time(void *context, int64_t frame, int64_t *time) {
    const opening *job = context;
    int64_t offset = job->header_bytes + frame * (packet_header_bytes(job) + frame_bytes(job));
    packet read;
    PLAIT_TRY(read_packet(job, offset, &read));
    *time = read.time;
    return read.valid && read.frames == 1 ? PLAIT_OK : refuse_packet(offset);
}

static void warn_of_cut(const opening *job) {
    plait_observer_warn(
        job->observer, "'%s' ends within a packet: it was cut short, and its whole frames are read",
        job->path);
}

/* With a PTP clock, every frame is a packet. */
static plait_status add_timed_frames(opening *job) {
    int64_t bytes = plait_file_size(job->file) - job->header_bytes;
    int64_t size = packet_header_bytes(job) + frame_bytes(job);
    if (bytes % size != 0)
        warn_of_cut(job);
    PLAIT_TRY(add_frames(job, job->header_bytes, packet_header_bytes(job), bytes / size));
    job->clock.jitters = true;
    return plait_clock_search(&job->clock, (plait_range){0, job->frames}, SEARCH_STRIDE,
                              read_frame_time, job);
}

/* Each pause starts a packet. The recorder fills in a packet's length when it ends, so after a
 * crash the last one seems empty. */
static plait_status add_packets(opening *job, int64_t offset) {
    int64_t size = plait_file_size(job->file);
    while (offset + packet_header_bytes(job) <= size) {
        packet each, next;
        PLAIT_TRY(read_packet(job, offset, &each));
        if (!each.valid)
            return refuse_packet(offset);
        PLAIT_TRY(read_packet(job, each.end, &next));
        bool unfinished = each.frames == 0 && each.end < size && (!next.valid || next.end > size);
        if (unfinished || each.end > size) {
            each.frames = (size - each.samples) / frame_bytes(job);
            each.end = INT64_MAX / 2;
        }
        if (each.frames > 0) {
            PLAIT_TRY(plait_clock_note(&job->clock, job->frames, each.time));
            PLAIT_TRY(add_frames(job, each.samples, 0, each.frames));
        }
        offset = each.end;
    }
    if (offset != size)
        warn_of_cut(job);
    return job->frames > 0 ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no samples");
}

static plait_status find_packets(opening *job) {
    packet first, second;
    PLAIT_TRY(read_packet(job, job->header_bytes, &first));
    PLAIT_TRY(read_packet(job, first.end, &second));
    if (!first.valid || first.frames != 1 || !second.valid)
        return add_packets(job, job->header_bytes);
    if (second.frames == 1)
        return add_timed_frames(job);
    /* A recorder that resets its clock as it starts leaves one frame from before the reset. */
    bool stray =
        fabs((double)second.time - (double)first.time - job->clock.period) > job->clock.period / 2;
    return add_packets(job, stray ? first.end : job->header_bytes);
}

static plait_status find_samples(opening *job) {
    PLAIT_TRY(plait_packets_add_file(&job->packets, job->path));
    if (job->time_bytes)
        return plait_metadata_wrap_error(find_packets(job), job->path);
    int64_t frames = 0;
    PLAIT_TRY(plait_raw_count_frames(job->path, job->header_bytes, (size_t)frame_bytes(job),
                                     job->observer, &frames));
    PLAIT_TRY(plait_clock_note(&job->clock, 0, 0));
    return add_frames(job, job->header_bytes, 0, frames);
}

/* A field of Latin-1 that need not end with a NUL. */
static plait_status read_name(const unsigned char *field, plait_text *name) {
    size_t length = strnlen((const char *)field, NAME_BYTES);
    while (length > 0 && field[length - 1] == ' ')
        length--;
    return plait_text_convert(name, "UTF-8", "ISO-8859-1", field, length);
}

/* Describes a channel from its "CC" header, whose digital and analogue ranges give the gain and
 * offset. It is auxiliary if its name starts with "ainp", its range is too wide for an electrode,
 * or its unit is not a voltage. `name` and `unit` are scratch space. */
static plait_status describe_channel(const opening *job, int index, plait_text *name,
                                     plait_text *unit) {
    const unsigned char *header = job->channel_headers + (size_t)index * CHANNEL_BYTES;
    if (memcmp(header, "CC", 2) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the header of channel %d is damaged", index);
    PLAIT_TRY(read_name(header + 4, name));
    PLAIT_TRY(read_name(header + 30, unit));
    double ends[4]; /* the least and greatest stored number, and their values */
    for (size_t i = 0; i < PLAIT_COUNT(ends); i++)
        ends[i] = (int16_t)plait_little_endian(header + 22 + 2 * i, 2);
    plait_channel channel = *plait_description_channel(job->description, index);
    channel.name = name->length ? name->data : channel.name;
    channel.kind = plait_starts_with(channel.name, "ainp")
                       ? PLAIT_CHANNEL_AUX
                       : plait_analogue_kind_from_name(channel.name);
    if (ends[0] == ends[1] || ends[2] == ends[3]) {
        channel.used = false;
        plait_observer_warn(job->observer,
                            "'%s' gives channel %d no valid range: it is in counts, and unused",
                            job->path, index);
        return plait_description_set_channel(job->description, index, &channel);
    }
    channel.gain = (ends[3] - ends[2]) / (ends[1] - ends[0]);
    channel.offset = (ends[2] * ends[1] - ends[3] * ends[0]) / (ends[1] - ends[0]);
    channel.unit = plait_text_string(unit);
    plait_channel_set_full_scale(&channel, ends[0], ends[1]);
    if (plait_metadata_to_microvolts(&channel) ? channel.full_scale[1] >= WIDEST_ELECTRODE
                                               : unit->length > 0)
        channel.kind = PLAIT_CHANNEL_AUX;
    return plait_description_set_channel(job->description, index, &channel);
}

static plait_status describe_channels(const opening *job) {
    plait_status status = PLAIT_OK;
    for (int i = 0; status == PLAIT_OK && i < job->channels; i++) {
        plait_text name = {0}, unit = {0};
        status = describe_channel(job, i, &name, &unit);
        plait_text_release(&name);
        plait_text_release(&unit);
    }
    return plait_metadata_wrap_error(status, job->path);
}

/* Version 2.1 has only a number for each channel, and leaves the gains to the NEV file. */
static plait_status describe_old_channels(const opening *job) {
    const uint32_t *electrodes = (const void *)job->channel_headers;
    if (plait_path_exists(job->nev.data))
        PLAIT_TRY(plait_nev_read_gains(job->nev.data, electrodes, job->description));
    int unscaled = 0;
    for (int i = 0; i < job->channels; i++) {
        bool analogue = electrodes[i] > LAST_OLD_ELECTRODE;
        char name[NAME_BYTES];
        snprintf(name, sizeof name, "%s%" PRIu32, analogue ? "ainp" : "chan",
                 electrodes[i] - (analogue ? LAST_OLD_ELECTRODE : 0));
        plait_channel channel = *plait_description_channel(job->description, i);
        channel.name = name;
        channel.kind = analogue ? PLAIT_CHANNEL_AUX : PLAIT_CHANNEL_SIGNAL;
        unscaled += !*channel.unit;
        PLAIT_TRY(plait_description_set_channel(job->description, i, &channel));
    }
    if (unscaled > 0)
        plait_observer_warn(job->observer,
                            "'%s' is NSx 2.1, and no .nev file beside it gives the gains of %d "
                            "channels: they are in counts",
                            job->path, unscaled);
    return PLAIT_OK;
}

/* Opens an NSx file as a recording, with a segment after each gap in its timestamps, and attaches
 * the events of the .nev of the same name, if there is one. */
static plait_status open_file(opening *job, plait_recording **recording) {
    PLAIT_TRY(plait_file_open(job->path, &job->file));
    PLAIT_TRY(plait_metadata_wrap_error(read_header(job), job->path));
    PLAIT_TRY(find_samples(job));
    plait_fraction rate;
    plait_fraction_reduce(SAMPLE_CLOCK, job->period, &rate);
    PLAIT_TRY(plait_description_create((int)job->channels, job->frames, rate, PLAIT_INT16,
                                       &job->description));
    PLAIT_TRY(plait_description_set_source(job->description, "blackrock", NULL));
    if (strchr(plait_path_name(job->path), '.'))
        PLAIT_TRY(plait_find_partner(job->path, ".nev", &job->nev));
    else
        plait_text_format(&job->nev, "%s.nev", job->path);
    PLAIT_TRY(plait_text_status(&job->nev));
    PLAIT_TRY(job->time_bytes ? describe_channels(job) : describe_old_channels(job));
    PLAIT_TRY(plait_clock_apply(&job->clock, job->path, job->observer, job->description));
    PLAIT_TRY(plait_packets_open(&job->packets, job->description, recording));
    return plait_path_exists(job->nev.data)
               ? plait_nev_attach(job->nev.data, &job->clock, *recording)
               : PLAIT_OK;
}

static plait_status open_nsx(const plait_location *location, const plait_open_options *options,
                             plait_recording **recording) {
    opening job = {.path = location->samples, .observer = options->observer};
    plait_status status = open_file(&job, recording);
    plait_description_release(job.description);
    plait_clock_release(&job.clock);
    plait_packets_release(&job.packets);
    plait_text_release(&job.nev);
    plait_free(job.channel_headers);
    plait_file_close(job.file);
    return status;
}

/* Adds a stream for each NSx file with the path's stem, or without `all` for the path alone. The
 * highest number has the highest rate, and is the default stream. */
static plait_status add_streams(const char *path, bool all, plait_catalog *catalog) {
    plait_text partner = {0};
    plait_status status = PLAIT_OK;
    bool highest = true;
    for (size_t i = PLAIT_COUNT(extensions) - 1; status == PLAIT_OK && i-- > 0;) {
        bool own = plait_ends_with_ignoring_case(path, extensions[i]);
        status = plait_find_partner(path, extensions[i], &partner);
        if (status != PLAIT_OK || (!own && !plait_path_exists(partner.data)))
            continue;
        if (all || own)
            status =
                plait_catalog_add(catalog, (plait_location){.samples = own ? path : partner.data,
                                                            .principal = highest});
        highest = false;
    }
    plait_text_release(&partner);
    if (status == PLAIT_OK && highest)
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "'%s' has only events and spikes, and no NSx file is beside it", path);
    return status;
}

static plait_status detect(const char *path, plait_catalog *catalog) {
    if (!plait_catalog_matches(catalog, path, extensions))
        return PLAIT_OK;
    bool is_nev = plait_ends_with_ignoring_case(path, ".nev");
    if (is_nev || (*catalog->within && plait_has_extension(path, extensions)))
        return add_streams(path, is_nev, catalog);
    return plait_catalog_add(catalog, (plait_location){.samples = path});
}

const plait_format plait_blackrock_format = {
    .detect = detect,
    .signatures = (const char *const[]){"NEURALSG", "NEURALCD", "BRSMPGRP", "NEURALEV", "BREVENTS",
                                        "NEUCDFLT", NULL},
    .open = open_nsx,
};
