/* Finding a recording's three files, and describing its samples from the header. */
#include "formats/brainvision/brainvision.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "formats/brainvision/write.h"
#include "formats/kinds.h"
#include "formats/raw.h"
#include "recording/events.h"
#include "recording/fraction.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define COMMON "Common Infos"
#define BINARY "Binary Infos"

/* The length of a path without its extension. */
static int measure_stem(const char *path) {
    const char *dot = strrchr(plait_path_name(path), '.');
    return (int)(dot ? (size_t)(dot - path) : strlen(path));
}

/* Sets `path` to the file that the header names, in the header's folder. If there is none, the
 * files may have been renamed together, so the one with the header's own name is taken. */
static plait_status find_named(const char *header, const char *name, plait_text *path,
                               bool *renamed) {
    for (const char *at = name; *at; at++)
        name = *at == '/' || *at == '\\' ? at + 1 : name;
    *renamed = false;
    if (!plait_starts_with(name, "$b.")) { /* which stands for the header's own name */
        plait_text_format(path, "%.*s%s", (int)(plait_path_name(header) - header), header, name);
        PLAIT_TRY(plait_listing_respell(path));
        if (plait_path_exists(path->data))
            return PLAIT_OK;
        *renamed = true;
    }
    plait_text_release(path);
    plait_text_format(path, "%.*s%s", measure_stem(header), header, name + measure_stem(name));
    return plait_listing_respell(path);
}

typedef struct opening {
    const char *path; /* of the header */
    const plait_open_options *options;
    plait_brainvision_text header;
    plait_text samples, markers;
    bool renamed;
    plait_flat_file file;
    plait_description *description;
    plait_events *events;
} opening;

static void release(opening *job) {
    plait_brainvision_release(&job->header);
    plait_text_release(&job->samples);
    plait_text_release(&job->markers);
    plait_description_release(job->description);
    plait_events_release(job->events);
}

static const char *get(const opening *job, const char *section, const char *key) {
    return plait_brainvision_get(&job->header, section, key);
}

static plait_status load_header(opening *job) {
    if (plait_ends_with_ignoring_case(job->path, ".ahdr"))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot read '%s': BrainVision's .ahdr files are not read; export it as "
                          ".vhdr",
                          job->path);
    PLAIT_TRY(plait_brainvision_load(job->path, &job->header));
    const char *name = get(job, COMMON, "DataFile");
    if (!*name)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "cannot read '%s': it has no DataFile under [" COMMON "]", job->path);
    PLAIT_TRY(find_named(job->path, name, &job->samples, &job->renamed));
    if (!plait_path_exists(job->samples.data))
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "cannot read '%s': its DataFile, '%s', is not beside it", job->path,
                          name);
    return PLAIT_OK;
}

/* `samples` is NULL, or a file that the header must describe. */
static plait_status detect_header(const char *path, const char *samples, plait_catalog *catalog) {
    opening job = {.path = path};
    plait_status status = load_header(&job);
    plait_location location = {.samples = samples ? samples : job.samples.data, .metadata = path};
    if (status == PLAIT_OK && (!samples || plait_path_same_file(samples, job.samples.data))) {
        /* Other headers may describe the same samples in other ways. */
        int stem = measure_stem(path);
        if (stem != measure_stem(location.samples) ||
            strncmp(path, location.samples, (size_t)stem) != 0)
            location.number = catalog->count + 1;
        status = plait_catalog_add(catalog, location);
    }
    release(&job);
    return status;
}

/* Adds the recording that `path` belongs to. A marker or sample file leads to the .vhdr of the same
 * name, and a sample file counts only if that header describes it. */
static plait_status detect(const char *path, plait_catalog *catalog) {
    bool is_markers = plait_ends_with_ignoring_case(path, ".vmrk");
    if (!is_markers && plait_catalog_matches(catalog, path, (const char *const[]){".vhdr", NULL}))
        return detect_header(path, NULL, catalog);
    if (is_markers
            ? *catalog->within != '\0'
            : !plait_has_extension(path, (const char *const[]){".eeg", ".seg", ".dat", NULL}))
        return PLAIT_OK;
    plait_text header = {0};
    plait_status status = plait_find_partner(path, ".vhdr", &header);
    if (status == PLAIT_OK && (is_markers || plait_path_exists(header.data)))
        status = detect_header(header.data, is_markers ? NULL : path, catalog);
    /* A .dat may be any headerless file, so an invalid header of the same name is ignored. */
    if (plait_ends_with_ignoring_case(path, ".dat") &&
        !plait_metadata_is_unreadable(status, plait_text_string(&header)))
        status = PLAIT_OK;
    plait_text_release(&header);
    return status;
}

/* The index of a key's value among `words`, which end with NULL. An absent key means the first. */
static plait_status choose(const opening *job, const char *section, const char *key,
                           const char *const *words, int *index) {
    const char *value = get(job, section, key);
    for (*index = 0; words[*index]; ++*index)
        if (!*value || plait_equal_ignoring_case(value, words[*index]))
            return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%s=%s is not read", key, value);
}

static plait_status require(const opening *job, const char *section, const char *key,
                            const char *word) {
    int index = 0;
    return choose(job, section, key, (const char *const[]){word, NULL}, &index);
}

/* Reads the samples' type, byte order and layout from the header, and rejects all but unpadded
 * binary data in the time domain. UseBigEndianOrder is applied only to integers. */
static plait_status find_storage(opening *job) {
    static const char *const formats[] = {"INT_16", "UINT_16", "INT_32", "IEEE_FLOAT_32", NULL};
    static const plait_dtype dtypes[] = {PLAIT_INT16, PLAIT_UINT16, PLAIT_INT32, PLAIT_FLOAT32};
    PLAIT_TRY(require(job, COMMON, "DataFormat", "BINARY"));
    PLAIT_TRY(require(job, COMMON, "DataType", "TIMEDOMAIN"));
    PLAIT_TRY(require(job, COMMON, "Layers", "1"));
    static const char *const paddings[] = {"DataOffset", "ChannelOffset", "SegmentHeaderSize",
                                           "TrailerSize"};
    for (size_t i = 0; i < PLAIT_COUNT(paddings); i++)
        PLAIT_TRY(require(job, BINARY, paddings[i], "0"));
    if (!*get(job, BINARY, "BinaryFormat"))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no BinaryFormat under [" BINARY "]");
    int format = 0, vectorized = 0, big_endian = 0;
    PLAIT_TRY(choose(job, BINARY, "BinaryFormat", formats, &format));
    PLAIT_TRY(choose(job, COMMON, "DataOrientation",
                     (const char *const[]){"MULTIPLEXED", "VECTORIZED", NULL}, &vectorized));
    PLAIT_TRY(choose(job, BINARY, "UseBigEndianOrder", (const char *const[]){"NO", "YES", NULL},
                     &big_endian));
    job->file.element = plait_element_number(dtypes[format]);
    job->file.element.big_endian = big_endian && dtypes[format] != PLAIT_FLOAT32;
    job->file.layout = vectorized ? PLAIT_CHANNEL_MAJOR : PLAIT_TIME_MAJOR;
    return PLAIT_OK;
}

/* Converts the sampling interval, in microseconds, to a rate. An interval that is a rounding of a
 * whole rate's, as 3333.3333 is for 300 Hz, gives that whole rate. */
static plait_status find_rate(const opening *job, plait_fraction *rate) {
    const char *text = get(job, COMMON, "SamplingInterval");
    double interval = 0;
    plait_fraction exact;
    if (!plait_parse_double(text, &interval) || !(interval >= 1e-3 && interval <= 1e12))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its SamplingInterval, '%s', is not a number of microseconds", text);
    double hertz = 1e6 / interval;
    if (fabs(hertz - round(hertz)) <= 2e-6 * hertz && interval != round(interval))
        return plait_metadata_rate(round(hertz), rate);
    if (plait_fraction_parse(text, &exact) == PLAIT_OK && exact.denominator <= 1000000 &&
        plait_fraction_reduce((plait_wide)exact.denominator * 1000000, exact.numerator, rate))
        return PLAIT_OK;
    return plait_metadata_rate(round(hertz * 1e9) / 1e9, rate);
}

/* A vectorized file of the wrong length would give every channel but the first the wrong samples.
 */
static plait_status count_frames(const opening *job, int64_t channels, int64_t *frames) {
    int64_t frame_bytes = channels * job->file.element.bytes, stated = 0;
    PLAIT_TRY(plait_raw_count_frames(job->file.path, 0, (size_t)frame_bytes, job->options->observer,
                                     frames));
    bool differs = plait_parse_integer(get(job, COMMON, "DataPoints"), &stated) && stated > 0 &&
                   stated != *frames;
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(job->file.path, &facts));
    if (job->file.layout == PLAIT_CHANNEL_MAJOR &&
        (differs || facts.bytes != *frames * frame_bytes))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "'%s' holds one channel after another, and its %" PRId64
                          " bytes do not fit its header: copy it again whole",
                          job->file.path, facts.bytes);
    if (differs)
        plait_observer_warn(job->options->observer,
                            "'%s' has %" PRId64 " samples, which are read, but its header says "
                            "%" PRId64,
                            job->file.path, *frames, stated);
    return PLAIT_OK;
}

/* The fields are a name, a reference, a resolution and a unit. */
static plait_status describe_channel(const plait_brainvision_entry *entry,
                                     plait_description *description, int index) {
    const char *fields[4];
    plait_brainvision_split(entry->value, fields, (int)PLAIT_COUNT(fields));
    plait_channel channel = *plait_description_channel(description, index);
    if (*fields[3] && !fields[3][strspn(fields[3], "0123456789")])
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 ": the resolution '%s,%s' must have a decimal point",
                          entry->line, fields[2], fields[3]);
    if (*fields[2] && (!plait_parse_double(fields[2], &channel.gain) || !isnormal(channel.gain)))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "line %" PRId64 ": '%s' is not a resolution",
                          entry->line, fields[2]);
    channel.name = *fields[0] ? fields[0] : channel.name;
    /* Some programs encode the micro sign twice. */
    channel.unit = !*fields[3] || strcmp(fields[3], "\u00C2\u00B5V") == 0 ? "uV" : fields[3];
    channel.kind = plait_channel_kind_from_name(channel.name);
    if (channel.kind == PLAIT_CHANNEL_SIGNAL &&
        !plait_metadata_to_microvolts(&(plait_channel){.unit = channel.unit}))
        channel.kind = PLAIT_CHANNEL_AUX;
    if (description->dtype == PLAIT_INT16)
        plait_channel_set_full_scale(&channel, INT16_MIN, INT16_MAX);
    return plait_description_set_channel(description, index, &channel);
}

/* Describes each channel from its ChN entry, and requires exactly one entry for each. `listed` is
 * scratch space: a flag for each channel, all false at first. */
static plait_status describe_listed(const opening *job, bool *listed) {
    int channels = job->description->channels;
    for (int64_t i = 0; i < job->header.count; i++) {
        const plait_brainvision_entry *entry = &job->header.entries[i];
        int64_t number = plait_brainvision_number(entry, "Channel Infos", "Ch");
        if (number == 0)
            continue;
        if (number > channels || listed[number - 1])
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "line %" PRId64 ": %s %s", entry->line, entry->key,
                              number > channels ? "is beyond NumberOfChannels" : "comes twice");
        listed[number - 1] = true;
        PLAIT_TRY(describe_channel(entry, job->description, (int)number - 1));
    }
    for (int i = 0; i < channels; i++)
        if (!listed[i])
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no Ch%d under [Channel Infos]", i + 1);
    return PLAIT_OK;
}

/* Where some channels have a position on the head, those with a radius of 0 are not on it. */
static void apply_coordinates(const opening *job, bool *off_head) {
    plait_description *description = job->description;
    bool any_on_head = false;
    memset(off_head, 0, (size_t)description->channels * sizeof *off_head);
    for (int64_t i = 0; i < job->header.count; i++) {
        const plait_brainvision_entry *entry = &job->header.entries[i];
        int64_t number = plait_brainvision_number(entry, "Coordinates", "Ch");
        if (number == 0 || number > description->channels)
            continue;
        const char *text = NULL;
        double radius = 0;
        plait_brainvision_split(entry->value, &text, 1);
        off_head[number - 1] = plait_parse_double(text, &radius) && radius == 0;
        any_on_head |= !off_head[number - 1];
    }
    for (int i = 0; any_on_head && i < description->channels; i++) {
        plait_channel *channel = &description->columns[i].channel;
        if (off_head[i] && channel->kind == PLAIT_CHANNEL_SIGNAL &&
            !plait_name_is_eeg(channel->name))
            channel->kind = PLAIT_CHANNEL_AUX;
    }
}

static plait_status describe_channels(const opening *job) {
    bool *flags = plait_allocate((size_t)job->description->channels, sizeof *flags);
    plait_status status = flags ? describe_listed(job, flags) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        apply_coordinates(job, flags);
    plait_free(flags);
    return status;
}

static plait_status read_layout(opening *job, int64_t *channels, plait_fraction *rate) {
    PLAIT_TRY(find_storage(job));
    if (!plait_parse_integer(get(job, COMMON, "NumberOfChannels"), channels))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its NumberOfChannels is not a whole number");
    PLAIT_TRY(plait_metadata_check_channels(*channels));
    return find_rate(job, rate);
}

static plait_status describe(opening *job) {
    int64_t channels = 0, frames = 0;
    plait_fraction rate = {0};
    PLAIT_TRY(plait_metadata_wrap_error(read_layout(job, &channels, &rate), job->path));
    PLAIT_TRY(count_frames(job, channels, &frames));
    plait_status status = plait_description_create((int)channels, frames, rate,
                                                   job->file.element.dtype, &job->description);
    PLAIT_TRY(
        plait_metadata_wrap_error(status == PLAIT_OK ? describe_channels(job) : status, job->path));
    return plait_description_set_source(job->description, "brainvision", NULL);
}

static plait_status read_markers(opening *job) {
    const char *name = get(job, COMMON, "MarkerFile");
    bool renamed = false;
    if (!*name)
        return PLAIT_OK;
    PLAIT_TRY(find_named(job->path, name, &job->markers, &renamed));
    if (plait_path_exists(job->markers.data))
        return plait_brainvision_read_markers(job->markers.data, job->options->observer,
                                              job->description, &job->events);
    plait_observer_warn(job->options->observer,
                        "the MarkerFile of '%s' is not beside it, so its events and gaps are not "
                        "known",
                        job->path);
    return PLAIT_OK;
}

static plait_status open_files(opening *job, plait_recording **recording) {
    PLAIT_TRY(load_header(job));
    if (job->renamed)
        plait_observer_warn(job->options->observer,
                            "the DataFile of '%s' is not beside it, so '%s' is read", job->path,
                            job->samples.data);
    PLAIT_TRY(describe(job));
    PLAIT_TRY(plait_kinds_override(job->description, job->options));
    PLAIT_TRY(read_markers(job));
    PLAIT_TRY(plait_brainvision_open_samples(
        &(plait_brainvision_samples){.header = job->path,
                                     .file = job->file,
                                     .options = job->options,
                                     .description = job->description},
        recording));
    if (job->events)
        plait_recording_set_events(*recording, job->events);
    job->events = NULL;
    return plait_recording_add_file(*recording, plait_text_string(&job->markers));
}

static plait_status open_brainvision(const plait_location *location,
                                     const plait_open_options *options,
                                     plait_recording **recording) {
    opening job = {.path = location->metadata, .options = options, .file.path = location->samples};
    plait_status status = open_files(&job, recording);
    release(&job);
    return status;
}

const plait_format plait_brainvision_format = {
    .detect = detect,
    .signatures = (const char *const[]){"Brain Vision ", "BrainVision ", "\357\273\277Brain", NULL},
    .open = open_brainvision,
    .scales_by_kind = true,
    .extensions = (const char *const[]){".vhdr", ".eeg", NULL},
    .encoder = {.start = plait_brainvision_start,
                .write = plait_brainvision_write,
                .states = plait_brainvision_states,
                .choose_dtype = plait_brainvision_choose_dtype,
                .samples_extension = ".eeg",
                .holds_gaps = true},
};
