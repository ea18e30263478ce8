/* Neuralynx: a folder with an .ncs file for each channel, and .nev files of events. Each file has a
 * header of text, of which only the channel's name and scale are kept, and then records. */
#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "formats/clock.h"
#include "formats/format.h"
#include "formats/kinds.h"
#include "formats/packets.h"
#include "recording/events.h"
#include "recording/fraction.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    HEADER_BYTES = 16384,
    RECORD_BYTES = 1044,
    RECORD_HEADER_BYTES = 20,
    RECORD_FRAMES = 512,
    EVENT_BYTES = 184,
    EVENT_TEXT_BYTES = 128,
    PIECE_RECORDS = 256,
    MICROSECONDS = 1000000,
    VALUE_BYTES = 128
};

static const char *const extensions[] = {".ncs", NULL};

typedef struct record {
    int64_t time; /* of its first sample, in microseconds */
    int64_t frames;
} record;

/* What a file's header and its first record say. */
typedef struct channel_file {
    const char *path;
    char name[VALUE_BYTES];
    plait_fraction rate;
    double gain;  /* in microvolts; 0 if it is not given */
    double limit; /* the greatest stored number */
    int64_t records, spare_bytes, start;
} channel_file;

/* Copies the value from the header's line "-KEY VALUE", or "" if there is no such line. */
static const char *find_value(const char *header, const char *key, char value[VALUE_BYTES]) {
    size_t length = strlen(key);
    *value = '\0';
    for (const char *line = header; *line; line += strcspn(line, "\r\n")) {
        line += strspn(line, " \t\r\n");
        if (*line != '-' || strncmp(line + 1, key, length) != 0 ||
            strspn(line + 1 + length, " \t") == 0)
            continue;
        const char *start = line + 1 + length + strspn(line + 1 + length, " \t\"");
        size_t count = strcspn(start, "\r\n");
        while (count > 0 && strchr(" \t\"", start[count - 1]))
            count--;
        snprintf(value, VALUE_BYTES, "%.*s", (int)count, start);
        break;
    }
    return value;
}

/* Leaves `number` as it is if the key is absent. */
static plait_status find_number(const char *header, const char *key, double *number) {
    char value[VALUE_BYTES];
    if (*find_value(header, key, value) && !plait_parse_double(value, number))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its %s, '%s', is not one number", key, value);
    return PLAIT_OK;
}

/* Takes a channel's name, rate, gain and range from the text header. `hertz` is the first record's
 * rate, used if the header has none. The gain is in microvolts, and negative for an inverted
 * input. */
static plait_status parse_header(const char *header, double hertz, channel_file *file) {
    char value[VALUE_BYTES];
    file->limit = INT16_MAX;
    PLAIT_TRY(find_number(header, "SamplingFrequency", &hertz));
    PLAIT_TRY(find_number(header, "ADBitVolts", &file->gain));
    PLAIT_TRY(find_number(header, "ADMaxValue", &file->limit));
    bool inverted = plait_equal_ignoring_case(find_value(header, "InputInverted", value), "True");
    file->gain *= inverted ? -1e6 : 1e6;
    if (!*find_value(header, "AcqEntName", file->name)) {
        const char *name = plait_path_name(file->path);
        snprintf(file->name, sizeof file->name, "%.*s", (int)strcspn(name, "."), name);
    }
    PLAIT_TRY(plait_metadata_rate(hertz, &file->rate));
    /* Before version 4, Cheetah sampled at a whole number of microseconds, whatever it says. */
    if (strcmp(find_value(header, "NLX_Base_Class_Type", value), "CscAcqEnt") == 0 && hertz >= 1 &&
        hertz <= MICROSECONDS)
        plait_fraction_reduce(MICROSECONDS, (int64_t)(MICROSECONDS / hertz), &file->rate);
    return PLAIT_OK;
}

static plait_status parse_record(const unsigned char *bytes, int64_t index, record *parsed) {
    *parsed = (record){.time = (int64_t)plait_little_endian(bytes, 8),
                       .frames = (int64_t)plait_little_endian(bytes + 16, 4)};
    if (parsed->frames > RECORD_FRAMES || parsed->time < 0 || parsed->time > INT64_MAX / 2)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its record %" PRId64 " is damaged", index);
    return PLAIT_OK;
}

static plait_status read_record(const plait_file *file, int64_t index, record *read) {
    unsigned char bytes[RECORD_HEADER_BYTES];
    PLAIT_TRY(plait_file_read(file, HEADER_BYTES + index * RECORD_BYTES, bytes, sizeof bytes));
    return parse_record(bytes, index, read);
}

/* Gives the header as a string. */
static plait_status read_header(const plait_file *file, char header[HEADER_BYTES + 1]) {
    memset(header, 0, HEADER_BYTES + 1);
    if (plait_file_size(file) >= HEADER_BYTES)
        PLAIT_TRY(plait_file_read(file, 0, header, HEADER_BYTES));
    if (!plait_starts_with(header, "########"))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it does not have the header of a Neuralynx file");
    return PLAIT_OK;
}

/* Reads an .ncs file's header, number of records and first timestamp. A file without a whole record
 * is not an error, but its header is then not parsed. */
static plait_status read_channel(const plait_file *opened, channel_file *file) {
    char header[HEADER_BYTES + 1], value[VALUE_BYTES];
    PLAIT_TRY(read_header(opened, header));
    if (*find_value(header, "FileType", value) && !plait_equal_ignoring_case(value, "CSC") &&
        !plait_equal_ignoring_case(value, "NCS"))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it is a Neuralynx file of the type '%s', and only continuous channels "
                          "(.ncs) are read",
                          value);
    file->records = (plait_file_size(opened) - HEADER_BYTES) / RECORD_BYTES;
    file->spare_bytes = (plait_file_size(opened) - HEADER_BYTES) % RECORD_BYTES;
    if (file->records == 0)
        return PLAIT_OK;
    unsigned char bytes[RECORD_HEADER_BYTES];
    record first;
    PLAIT_TRY(plait_file_read(opened, HEADER_BYTES, bytes, sizeof bytes));
    PLAIT_TRY(parse_record(bytes, 0, &first));
    file->start = first.time;
    return parse_header(header, (double)plait_little_endian(bytes + 12, 4), file);
}

/* The files of a folder, or one file. */
typedef struct file_list {
    plait_listing paths;
    channel_file *files;
    size_t count;
} file_list;

static void release_list(file_list *list) {
    plait_listing_release(&list->paths);
    plait_free(list->files);
}

/* Reads the headers of the listed paths, or else of `path`. */
static plait_status read_channels(file_list *list, const char *path) {
    list->count = list->paths.count > 0 ? list->paths.count : 1;
    list->files = plait_allocate(list->count, sizeof *list->files);
    plait_status status = list->files ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (size_t i = 0; status == PLAIT_OK && i < list->count; i++) {
        channel_file *file = &list->files[i];
        plait_file *opened = NULL;
        file->path = list->paths.count > 0 ? list->paths.names[i] : path;
        PLAIT_TRY(plait_file_open(file->path, &opened));
        status = plait_metadata_wrap_error(read_channel(opened, file), file->path);
        plait_file_close(opened);
    }
    return status;
}

static double find_period(const channel_file *file) {
    return MICROSECONDS / plait_fraction_to_double(file->rate);
}

static bool are_simultaneous(const channel_file *file, int64_t time, int64_t other) {
    return fabs((double)(time - other)) < find_period(file);
}

static bool have_same_rate(const channel_file *a, const channel_file *b) {
    return a->records > 0 && b->records > 0 && a->rate.numerator == b->rate.numerator &&
           a->rate.denominator == b->rate.denominator;
}

/* A stream is the files that have the same rate and start together. This gives the first file of
 * the stream that `file` is in, or NULL if it has no samples. */
static const channel_file *find_leader(const file_list *list, const channel_file *file) {
    for (const channel_file *each = list->files; each <= file; each++)
        if (have_same_rate(each, file) && are_simultaneous(file, each->start, file->start))
            return each == file ? file : find_leader(list, each);
    return NULL;
}

/* The length of a path without its extension, and without a number such as "_0001". */
static size_t measure_stem(const char *path) {
    size_t length = strlen(path) - strlen(*extensions), number = strlen("_0001");
    bool is_numbered = length > number && path[length - number] == '_' &&
                       strspn(path + length - number + 1, "0123456789") == number - 1;
    return is_numbered ? length - number : length;
}

/* The next file after `file` that `leader` leads, or NULL. */
static const channel_file *find_follower(const file_list *list, const channel_file *leader,
                                         const channel_file *file) {
    while (++file < list->files + list->count)
        if (find_leader(list, file) == leader)
            return file;
    return NULL;
}

/* Whether two leaders have the same channels, in files whose names differ only by a number. */
static bool have_same_channels(const file_list *list, const channel_file *one,
                               const channel_file *other) {
    const channel_file *a = one, *b = other;
    for (; a && b; a = find_follower(list, one, a), b = find_follower(list, other, b)) {
        size_t length = measure_stem(a->path);
        if (length != measure_stem(b->path) || strncmp(a->path, b->path, length) != 0 ||
            strcmp(a->name, b->name) != 0 || !have_same_rate(a, b) || a->gain != b->gain)
            return false;
    }
    return !a && !b;
}

/* The recorder goes on from CSC1.ncs in CSC1_0001.ncs. This gives the leader of the files that
 * continue those of `leader`, or NULL. If the clock was reset, they are another stream. */
static const channel_file *find_continuation(const file_list *list, const channel_file *leader) {
    for (const channel_file *each = leader + 1; each < list->files + list->count; each++)
        if (find_leader(list, each) == each && have_same_channels(list, leader, each))
            return each->start > leader->start ? each : NULL;
    return NULL;
}

static bool starts_stream(const file_list *list, const channel_file *file) {
    if (find_leader(list, file) != file)
        return false;
    for (size_t i = (size_t)(file - list->files); i-- > 0;) {
        const channel_file *each = &list->files[i];
        if (find_leader(list, each) == each && have_same_channels(list, each, file))
            return file->start <= each->start;
    }
    return true;
}

/* Scores a stream, to choose the default: the one with the most channels, then the highest rate. */
static double weigh_stream(const file_list *list, const channel_file *leader) {
    double weight = 1 / (1 + find_period(leader));
    for (const channel_file *each = leader; each < list->files + list->count; each++)
        weight += find_leader(list, each) == leader;
    return weight;
}

/* A stream is named by its rate, and by its first file too if another stream has that rate. */
static plait_status add_stream(const file_list *list, const channel_file *leader,
                               plait_location location, plait_catalog *catalog) {
    bool shared = false;
    for (const channel_file *each = list->files; each < list->files + list->count; each++)
        shared |= have_same_rate(each, leader) && each != leader && starts_stream(list, each);
    plait_text name = {0};
    plait_text_format(&name, "%gHz%s%s", plait_fraction_to_double(leader->rate), shared ? "/" : "",
                      shared ? plait_path_name(leader->path) : "");
    location.samples = leader->path;
    location.stream = name.data;
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK)
        status = plait_catalog_add(catalog, location);
    plait_text_release(&name);
    return status;
}

/* Groups a folder's channel files into streams and adds each to the catalog. Those with the highest
 * score from weigh_stream are principal. */
static plait_status detect_folder(file_list *list, const char *folder, plait_catalog *catalog) {
    PLAIT_TRY(read_channels(list, NULL));
    const channel_file *end = list->files + list->count;
    double heaviest = 0;
    for (const channel_file *each = list->files; each < end; each++)
        if (starts_stream(list, each))
            heaviest = fmax(heaviest, weigh_stream(list, each));
    for (const channel_file *each = list->files; each < end; each++)
        if (starts_stream(list, each))
            PLAIT_TRY(
                add_stream(list, each,
                           (plait_location){.metadata = folder,
                                            .principal = weigh_stream(list, each) == heaviest},
                           catalog));
    catalog->claimed = false; /* the folder may hold other recordings too */
    return PLAIT_OK;
}

static plait_status detect(const char *path, plait_catalog *catalog) {
    file_list list = {0};
    plait_status status = plait_list_by_extension(path, extensions, &list.paths);
    if (status == PLAIT_OK && list.paths.count > 0)
        status = detect_folder(&list, path, catalog);
    else if (status == PLAIT_OK && !*catalog->within &&
             plait_catalog_matches(catalog, path, extensions))
        status = plait_catalog_add(catalog, (plait_location){.samples = path});
    release_list(&list);
    return status;
}

typedef struct opening {
    plait_observer observer;
    file_list all;
    file_list list;          /* a file for each channel, of the part that is being added */
    int64_t records, frames; /* in that part, and in all so far */
    int earlier_files;
    plait_packets layout; /* the runs of the part's first file alone */
    plait_packets packets;
    plait_clock clock;
    plait_description *description;
    plait_text folder;
    plait_listing event_paths;
    plait_events *events;
} opening;

/* Lists the files that `leader` leads, and finds how many records they have. */
static plait_status select_files(opening *job, const channel_file *leader) {
    const file_list *list = &job->all;
    channel_file *selected = plait_allocate(list->count, sizeof *selected);
    if (!selected)
        return PLAIT_ERROR_MEMORY;
    size_t count = 0, shortest = 0;
    int64_t most = 0;
    for (const channel_file *each = leader; each; each = find_follower(list, leader, each)) {
        if (each->spare_bytes > 0)
            plait_observer_warn(job->observer, "'%s' ends within a record: it was cut short",
                                each->path);
        selected[count] = *each;
        shortest = each->records < selected[shortest].records ? count : shortest;
        most = plait_max(most, selected[count++].records);
    }
    plait_free(job->list.files);
    job->list = (file_list){.files = selected, .count = count};
    job->records = selected[shortest].records;
    double lost = (double)(most - job->records) * RECORD_FRAMES * find_period(selected);
    return plait_packets_check_shortfall(selected[shortest].path, lost / MICROSECONDS,
                                         job->observer);
}

/* Neighbouring records that have the same number of valid samples are one run. */
static plait_status take_record(opening *job, int64_t index, record each) {
    if (each.frames == 0)
        return PLAIT_OK;
    PLAIT_TRY(plait_clock_note(&job->clock, job->frames, each.time));
    job->frames += each.frames;
    int64_t offset = HEADER_BYTES + index * RECORD_BYTES;
    if (job->layout.run_count > 0) {
        plait_packet_run *last = &job->layout.runs[job->layout.run_count - 1];
        int64_t records = (last->frames.stop - last->frames.start) / last->packet_frames;
        if (last->packet_frames == each.frames && last->offset + records * RECORD_BYTES == offset &&
            fabs(job->clock.latest.error) < RECORD_FRAMES) {
            last->frames.stop = job->frames;
            return PLAIT_OK;
        }
    }
    return plait_packets_add_run(
        &job->layout, (plait_packet_run){.frames = {job->frames - each.frames, job->frames},
                                         .channels = 1,
                                         .offset = offset,
                                         .packet_bytes = RECORD_BYTES,
                                         .packet_frames = each.frames,
                                         .skip = RECORD_HEADER_BYTES});
}

/* Reads every record of one channel's file, in large pieces, to build the runs in `job->layout` and
 * to give the timestamps to the clock. */
static plait_status scan_records(opening *job, const plait_file *file) {
    unsigned char *piece = plait_allocate(PIECE_RECORDS, RECORD_BYTES);
    plait_status status = piece ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; status == PLAIT_OK && i < job->records; i++) {
        record each;
        if (i % PIECE_RECORDS == 0)
            status =
                plait_file_read(file, HEADER_BYTES + i * RECORD_BYTES, piece,
                                (size_t)plait_min(PIECE_RECORDS, job->records - i) * RECORD_BYTES);
        if (status == PLAIT_OK)
            status = parse_record(piece + i % PIECE_RECORDS * RECORD_BYTES, i, &each);
        if (status == PLAIT_OK)
            status = take_record(job, i, each);
    }
    plait_free(piece);
    if (status == PLAIT_OK && job->frames == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "none of its records has a valid sample");
    return status;
}

static plait_status compare_record(const opening *job, const plait_file *first,
                                   const plait_file *other, int64_t index) {
    record expected, found;
    PLAIT_TRY(read_record(first, index, &expected));
    PLAIT_TRY(read_record(other, index, &found));
    if (found.frames != expected.frames ||
        !are_simultaneous(job->list.files, found.time, expected.time))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its record %" PRId64 " has another time or length than that of '%s', so "
                          "the two are not one recording: move one out of the folder",
                          index, job->list.files->path);
    return PLAIT_OK;
}

/* Checks that a file has the same records as the first. To avoid reading all of it, only both ends
 * of each run are compared, where a missing record would show. */
static plait_status compare_file(const opening *job, const plait_file *first, const char *path) {
    plait_file *other = NULL;
    PLAIT_TRY(plait_file_open(path, &other));
    plait_status status = PLAIT_OK;
    for (int64_t i = 0; status == PLAIT_OK && i < job->layout.run_count; i++) {
        const plait_packet_run *run = &job->layout.runs[i];
        int64_t start = (run->offset - HEADER_BYTES) / RECORD_BYTES;
        int64_t count = (run->frames.stop - run->frames.start) / run->packet_frames;
        status = compare_record(job, first, other, start);
        if (status == PLAIT_OK && count > 1)
            status = compare_record(job, first, other, start + count - 1);
    }
    plait_file_close(other);
    return plait_metadata_wrap_error(status, path);
}

/* Appends the samples of the files in `job->list`, one for each channel. Only the first is scanned
 * in full: the others are spot-checked against it, and then share its layout of runs. */
static plait_status find_samples(opening *job) {
    const file_list *list = &job->list;
    plait_packets_release(&job->layout);
    job->layout = (plait_packets){0};
    plait_file *first = NULL;
    PLAIT_TRY(plait_file_open(list->files->path, &first));
    plait_status status = plait_metadata_wrap_error(scan_records(job, first), list->files->path);
    for (size_t i = 1; status == PLAIT_OK && i < list->count; i++)
        status = compare_file(job, first, list->files[i].path);
    plait_file_close(first);
    PLAIT_TRY(status);
    for (size_t i = 0; i < list->count; i++)
        PLAIT_TRY(plait_packets_add_file(&job->packets, list->files[i].path));
    for (int64_t i = 0; i < job->layout.run_count; i++) {
        plait_packet_run run = job->layout.runs[i];
        for (; run.first_channel < (int)list->count; run.first_channel++) {
            run.file = job->earlier_files + run.first_channel;
            PLAIT_TRY(plait_packets_add_run(&job->packets, run));
        }
    }
    job->earlier_files += (int)list->count;
    return PLAIT_OK;
}

/* Adds the stream that starts with `path`, and the files that continue it. */
static plait_status add_parts(opening *job, const char *path) {
    const file_list *all = &job->all;
    const channel_file *leader = NULL;
    for (const channel_file *each = all->files; each < all->files + all->count; each++)
        if (strcmp(each->path, path) == 0 && find_leader(all, each) == each)
            leader = each;
    if (!leader)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has no samples", path);
    for (const channel_file *each = all->files; each < all->files + all->count; each++)
        if (each->records == 0)
            plait_observer_warn(job->observer, "'%s' has no samples, and is left out", each->path);
    job->clock =
        (plait_clock){.hertz = MICROSECONDS, .period = find_period(leader), .jitters = true};
    for (; leader; leader = find_continuation(all, leader)) {
        PLAIT_TRY(select_files(job, leader));
        PLAIT_TRY(find_samples(job));
    }
    return PLAIT_OK;
}

static plait_status describe_channel(const opening *job, int index) {
    const channel_file *file = &job->list.files[index];
    plait_channel channel = *plait_description_channel(job->description, index);
    channel.name = file->name;
    channel.kind = plait_analogue_kind_from_name(file->name);
    if (file->gain != 0) {
        channel.gain = file->gain;
        channel.unit = "uV";
    } else {
        plait_observer_warn(job->observer, "'%s' has no ADBitVolts: it is in counts", file->path);
    }
    plait_channel_set_full_scale(&channel, -file->limit, file->limit);
    return plait_metadata_wrap_error(
        plait_description_set_channel(job->description, index, &channel), file->path);
}

static plait_status describe(opening *job) {
    const channel_file *first = job->list.files;
    PLAIT_TRY(plait_metadata_wrap_error(plait_description_create((int)job->list.count, job->frames,
                                                                 first->rate, PLAIT_INT16,
                                                                 &job->description),
                                        first->path));
    for (int i = 0; i < job->description->channels; i++)
        PLAIT_TRY(describe_channel(job, i));
    PLAIT_TRY(plait_description_set_source(job->description, "neuralynx", NULL));
    return plait_clock_apply(&job->clock, first->path, job->observer, job->description);
}

/* A folder may hold several sessions, so events over a second outside this one are left out. */
static plait_status read_events(const opening *job, const plait_file *file) {
    char header[HEADER_BYTES + 1];
    PLAIT_TRY(read_header(file, header));
    const plait_clock *clock = &job->clock;
    double start = INFINITY, stop = 0;
    for (int64_t i = 0; i < clock->count; i++) {
        int64_t end = i + 1 < clock->count ? clock->readings[i + 1].frame : job->frames;
        start = fmin(start, (double)clock->readings[i].time);
        stop = fmax(stop, (double)clock->readings[i].time +
                              (double)(end - clock->readings[i].frame) * clock->period);
    }
    plait_clock_cursor cursor = {0};
    for (int64_t at = HEADER_BYTES; at + EVENT_BYTES <= plait_file_size(file); at += EVENT_BYTES) {
        unsigned char bytes[EVENT_BYTES + 1] = {0};
        PLAIT_TRY(plait_file_read(file, at, bytes, EVENT_BYTES));
        uint64_t time = plait_little_endian(bytes + 6, 8);
        if ((double)time < start - MICROSECONDS || (double)time > stop + MICROSECONDS ||
            time > INT64_MAX / 2)
            continue;
        plait_marker marker = {.value = (double)plait_little_endian(bytes + 16, 2),
                               .line = "events",
                               .text = (char *)bytes + EVENT_BYTES - EVENT_TEXT_BYTES};
        plait_clock_advance(clock, &cursor, (int64_t)time);
        plait_clock_place(clock, &cursor, &marker);
        PLAIT_TRY(plait_events_add(job->events, &marker));
    }
    return PLAIT_OK;
}

/* Gives the recording the events of every .nev in the channels' folder. A damaged .nev causes only
 * a warning, so that the samples can still be read. */
static plait_status attach_events(opening *job, plait_recording *recording) {
    const char *path = job->list.files->path;
    plait_text_format(&job->folder, "%.*s.", (int)(plait_path_name(path) - path), path);
    PLAIT_TRY(plait_text_status(&job->folder));
    PLAIT_TRY(plait_list_by_extension(job->folder.data, (const char *const[]){".nev", NULL},
                                      &job->event_paths));
    PLAIT_TRY(plait_events_create(job->description, &job->events));
    for (size_t i = 0; i < job->event_paths.count; i++) {
        path = job->event_paths.names[i];
        plait_file *file = NULL;
        PLAIT_TRY(plait_file_open(path, &file));
        plait_status status = plait_metadata_wrap_error(read_events(job, file), path);
        plait_file_close(file);
        if (status == PLAIT_ERROR_DATA)
            plait_observer_warn(job->observer, "%s; its events are left out", plait_last_error());
        else
            PLAIT_TRY(status);
        PLAIT_TRY(plait_recording_add_file(recording, path));
    }
    plait_events_sort(job->events);
    plait_recording_set_events(recording, job->events);
    job->events = NULL;
    return PLAIT_OK;
}

static plait_status open_stream(opening *job, const plait_location *location,
                                plait_recording **recording) {
    PLAIT_TRY(plait_list_by_extension(location->metadata, extensions, &job->all.paths));
    PLAIT_TRY(read_channels(&job->all, location->samples));
    PLAIT_TRY(add_parts(job, location->samples));
    PLAIT_TRY(describe(job));
    PLAIT_TRY(plait_packets_open(&job->packets, job->description, recording));
    return attach_events(job, *recording);
}

static plait_status open_neuralynx(const plait_location *location,
                                   const plait_open_options *options, plait_recording **recording) {
    opening job = {.observer = options->observer};
    plait_status status = open_stream(&job, location, recording);
    plait_events_release(job.events);
    plait_listing_release(&job.event_paths);
    plait_text_release(&job.folder);
    plait_description_release(job.description);
    plait_clock_release(&job.clock);
    plait_packets_release(&job.packets);
    plait_packets_release(&job.layout);
    release_list(&job.list);
    release_list(&job.all);
    return status;
}

const plait_format plait_neuralynx_format = {
    .detect = detect,
    .signatures = (const char *const[]){"######## Neural", NULL},
    .open = open_neuralynx,
};
