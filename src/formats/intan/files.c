/* Finding the files of a recording, and listing its streams. */
#include "formats/intan/intan.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/format.h"

#include <string.h>

const char *const plait_intan_extensions[] = {".rhd", ".rhs", NULL};

static const struct {
    const char *stream; /* NULL if the signal is part of another's */
    const char *file;   /* that has all its channels */
    const char *prefix; /* of the files that have one each */
} names[PLAIT_INTAN_SIGNALS] = {
    [PLAIT_INTAN_AMPLIFIER] = {"amplifier", "amplifier.dat", "amp"},
    [PLAIT_INTAN_DC] = {"dc", "dcamplifier.dat", "dc"},
    [PLAIT_INTAN_STIMULUS] = {"stim", "stim.dat", "stim"},
    [PLAIT_INTAN_AUXILIARY] = {"auxiliary", "auxiliary.dat", "aux"},
    [PLAIT_INTAN_SUPPLY] = {"supply", "supply.dat", "vdd"},
    [PLAIT_INTAN_TEMPERATURE] = {"temperature", "temperature.dat", "temp"},
    [PLAIT_INTAN_ANALOG_IN] = {NULL, "analogin.dat", "board"},
    [PLAIT_INTAN_ANALOG_OUT] = {NULL, "analogout.dat", "board"},
    [PLAIT_INTAN_DIGITAL_IN] = {NULL, "digitalin.dat", "board"},
    [PLAIT_INTAN_DIGITAL_OUT] = {NULL, "digitalout.dat", "board"},
};

plait_status plait_intan_find_beside(const char *neighbour, const char *name, plait_text *path,
                                     bool *found) {
    plait_text_release(path);
    plait_text_format(path, "%.*s%s", (int)(plait_path_name(neighbour) - neighbour), neighbour,
                      name);
    PLAIT_TRY(plait_text_status(path));
    *found = plait_path_exists(path->data);
    return PLAIT_OK;
}

plait_status plait_intan_find_samples(const char *header, const plait_intan_channel *channel,
                                      plait_text *path, bool *found, bool *alone) {
    PLAIT_TRY(plait_intan_find_beside(header, names[channel->signal].file, path, found));
    *alone = !*found;
    if (*found || strchr(channel->native_name, '/'))
        return PLAIT_OK;
    PLAIT_TRY(plait_intan_find_beside(header, names[channel->signal].prefix, path, found));
    plait_text_format(path, "-%s.dat", channel->native_name);
    PLAIT_TRY(plait_text_status(path));
    *found = plait_path_exists(path->data);
    return PLAIT_OK;
}

plait_status plait_intan_read_number(const plait_intan *intan, int64_t sample, uint32_t *number) {
    int64_t offset = intan->header_bytes + sample / intan->block_frames * intan->block_bytes +
                     sample % intan->block_frames * (int64_t)sizeof *number;
    return plait_file_read(intan->file, offset, number, sizeof *number);
}

/* The length of a path without the "_YYMMDD_HHMMSS.rhd" that the recorder adds. */
static size_t measure_base(const char *path) {
    size_t length = (size_t)(strrchr(path, '.') - path), stamp = strlen("_YYMMDD_HHMMSS");
    bool stamped = length >= stamp && strspn(path + length - stamp, "_0123456789") == stamp;
    return stamped ? length - stamp : length;
}

plait_status plait_intan_series_step(plait_intan_series *self, const char *path, bool *continues) {
    plait_intan_release(&self->next);
    PLAIT_TRY(plait_intan_open(path, &self->next));
    *continues = self->latest.blocks > 0 && self->next.blocks > 0 &&
                 plait_intan_are_alike(&self->latest, &self->next);
    if (*continues) {
        uint32_t last = 0, first = 0;
        PLAIT_TRY(plait_intan_read_number(
            &self->latest, self->latest.blocks * self->latest.block_frames - 1, &last));
        PLAIT_TRY(plait_intan_read_number(&self->next, 0, &first));
        size_t base = measure_base(path);
        *continues = first - last == 1 ||
                     ((int32_t)(first - last) > 1 && base == measure_base(self->latest_path) &&
                      strncmp(path, self->latest_path, base) == 0);
    }
    if (self->next.blocks > 0) {
        plait_intan_release(&self->latest);
        *self = (plait_intan_series){.latest = self->next, .latest_path = path};
    }
    return PLAIT_OK;
}

void plait_intan_series_release(plait_intan_series *self) {
    plait_intan_release(&self->latest);
    plait_intan_release(&self->next);
}

/* Sets a bit for each stream that has samples. The amplifiers' files must not be missing, so that
 * stream is listed without them, and opening it names the file. */
static plait_status find_streams(const plait_intan *intan, const char *path, unsigned *streams) {
    plait_text samples = {0};
    plait_status status = PLAIT_OK;
    for (int i = 0; status == PLAIT_OK && i < intan->count; i++) {
        const plait_intan_channel *channel = &intan->channels[i];
        unsigned bit = 1U << plait_intan_stream(channel->signal);
        bool alone = false, found = intan->blocks > 0 || channel->signal == PLAIT_INTAN_AMPLIFIER;
        if (!found && !(*streams & bit))
            status = plait_intan_find_samples(path, channel, &samples, &found, &alone);
        *streams |= found ? bit : 0;
    }
    plait_text_release(&samples);
    return status;
}

/* `session` is "", or the name that tells a recording from the others in its folder. */
static plait_status add_streams(const plait_intan *intan, plait_location location,
                                const char *session, plait_catalog *catalog) {
    unsigned streams = 0;
    plait_status status = find_streams(intan, location.samples, &streams);
    if (status == PLAIT_OK && streams == 0)
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND, "'%s' has no samples, in it or beside it",
                          location.samples);
    for (plait_intan_signal signal = 0; status == PLAIT_OK && streams >> signal; signal++) {
        plait_text name = {0};
        if (!(streams >> signal & 1))
            continue;
        plait_text_format(&name, "%s%s%s", session, *session ? "/" : "", names[signal].stream);
        location.stream = name.data;
        location.number = signal;
        location.principal = signal == PLAIT_INTAN_AMPLIFIER;
        status = plait_text_status(&name);
        if (status == PLAIT_OK)
            status = plait_catalog_add(catalog, location);
        plait_text_release(&name);
    }
    return status;
}

static plait_status detect_file(const char *path, const char *folder, const char *session,
                                plait_catalog *catalog) {
    plait_intan intan = {0};
    plait_status status = plait_intan_open(path, &intan);
    plait_location location = {.samples = path, .metadata = intan.blocks > 0 ? folder : NULL};
    if (status == PLAIT_OK)
        status = add_streams(&intan, location, session, catalog);
    plait_intan_release(&intan);
    return status;
}

/* Marks the first file of each recording. A file without blocks counts if it is the header of files
 * beside it. Otherwise, the recorder stopped just after it had started that file. */
static plait_status mark_first_files(const plait_listing *paths, bool *firsts) {
    plait_intan_series files = {0};
    plait_text numbers = {0};
    plait_status status = PLAIT_OK;
    for (size_t i = 0; status == PLAIT_OK && i < paths->count; i++) {
        bool continues = false;
        status = plait_intan_series_step(&files, paths->names[i], &continues);
        firsts[i] = !continues;
        if (status == PLAIT_OK && files.next.file &&
            !plait_starts_with(plait_path_name(paths->names[i]), "info."))
            status =
                plait_intan_find_beside(paths->names[i], PLAIT_INTAN_NUMBERS, &numbers, &firsts[i]);
    }
    plait_text_release(&numbers);
    plait_intan_series_release(&files);
    return status;
}

/* Lists the streams of each recording in a folder, from its first file. If there are several
 * recordings, that file's name is passed on to tell them apart. */
static plait_status detect_folder(const char *folder, const plait_listing *paths,
                                  plait_catalog *catalog) {
    bool *firsts = plait_allocate(paths->count, sizeof *firsts);
    plait_status status = firsts ? mark_first_files(paths, firsts) : PLAIT_ERROR_MEMORY;
    int sessions = 0;
    for (size_t i = 0; status == PLAIT_OK && i < paths->count; i++)
        sessions += firsts[i];
    for (size_t i = 0; status == PLAIT_OK && i < paths->count; i++)
        if (firsts[i])
            status = detect_file(paths->names[i], folder,
                                 sessions > 1 ? plait_path_name(paths->names[i]) : "", catalog);
    plait_free(firsts);
    catalog->claimed = false; /* the folder may hold other recordings too */
    return status;
}

/* A file such as amplifier.dat stands for its stream, if the header is beside it. */
static plait_status detect_samples(const char *path, plait_catalog *catalog) {
    plait_intan_signal signal = 0;
    while (names[signal].stream && strcmp(plait_path_name(path), names[signal].file) != 0)
        signal++;
    if (!names[signal].stream)
        return PLAIT_OK;
    plait_text header = {0};
    bool found = false;
    plait_status status = plait_intan_find_beside(path, "info.rhd", &header, &found);
    if (status == PLAIT_OK && !found)
        status = plait_intan_find_beside(path, "info.rhs", &header, &found);
    if (status == PLAIT_OK && found)
        status = plait_catalog_add(
            catalog, (plait_location){.samples = path, .metadata = header.data, .number = signal});
    plait_text_release(&header);
    return status;
}

plait_status plait_intan_detect(const char *path, plait_catalog *catalog) {
    plait_listing paths = {0};
    plait_status status = plait_list_by_extension(path, plait_intan_extensions, &paths);
    if (status == PLAIT_OK && paths.count > 0)
        status = detect_folder(path, &paths, catalog);
    else if (status == PLAIT_OK && !*catalog->within)
        status = plait_catalog_matches(catalog, path, plait_intan_extensions)
                     ? detect_file(path, NULL, "", catalog)
                     : detect_samples(path, catalog);
    plait_listing_release(&paths);
    return status;
}
