/* Finding the streams at a path. A folder that no format recognises is searched recursively. */
#include "formats/catalog.h"

#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/standard.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/record.h"

#include <string.h>

enum {
    DEEPEST_FOLDER =
        4, /* enough for session/node/experiment/recording; also ends a loop of links */
    MOST_STREAMS = 4096,
    SIGNATURE_BYTES = 16
};

static bool is_listed(const plait_catalog *catalog, plait_location location) {
    for (int i = 0; i < catalog->count; i++) {
        const plait_location *other = &catalog->entries[i].location;
        if (strcmp(other->samples, location.samples) == 0 && other->number == location.number &&
            strcmp(other->stream, location.stream) == 0)
            return true;
    }
    return false;
}

/* An entry's strings share one allocation, which starts with its name. */
static plait_status store(plait_catalog *catalog, plait_catalog_entry entry) {
    const char **strings[] = {&entry.location.samples, &entry.location.metadata,
                              &entry.location.stream, &entry.fault};
    const char *within = catalog->within, *stream = entry.location.stream;
    plait_text text = {0};
    plait_text_format(&text, "%s%s%s", within, *within && *stream ? "/" : "",
                      *within || *stream ? stream : plait_path_name(entry.location.samples));
    size_t starts[4];
    for (int i = 0; i < 4; i++) {
        starts[i] = text.length + 1;
        plait_text_append_bytes(&text, "", 1);
        plait_text_append(&text, *strings[i] ? *strings[i] : "");
    }
    plait_catalog_entry *entries = NULL;
    if (plait_text_status(&text) == PLAIT_OK)
        entries = plait_reallocate(catalog->entries, (size_t)catalog->count + 1, sizeof *entries);
    if (!entries) {
        plait_text_release(&text);
        return PLAIT_ERROR_MEMORY;
    }
    for (int i = 0; i < 4; i++)
        *strings[i] = text.data + starts[i];
    entry.name = text.data;
    plait_make_printable(entry.name);
    catalog->entries = entries;
    entries[catalog->count++] = entry;
    return PLAIT_OK;
}

static plait_status add(plait_catalog *catalog, plait_location location, plait_status status) {
    catalog->claimed = true;
    location.stream = location.stream ? location.stream : "";
    if (is_listed(catalog, location))
        return PLAIT_OK;
    if (catalog->count == MOST_STREAMS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "'%s' has more than %d streams", catalog->path,
                          MOST_STREAMS);
    return store(catalog, (plait_catalog_entry){.format = catalog->format,
                                                .location = location,
                                                .status = status,
                                                .fault = status ? plait_last_error() : ""});
}

plait_status plait_catalog_add(plait_catalog *catalog, plait_location location) {
    return add(catalog, location, PLAIT_OK);
}

/* Offers a path to each format's detector in turn, until one claims it. A detector's error becomes
 * an entry of the catalog, unless memory ran out. */
static plait_status ask_formats(plait_catalog *catalog, const char *path) {
    catalog->claimed = false;
    for (const plait_format *const *each = plait_formats; *each && !catalog->claimed; each++) {
        catalog->format = *each;
        if (!(*each)->detect)
            continue;
        plait_status status = (*each)->detect(path, catalog);
        /* One damaged file does not keep its neighbours from being read. */
        if (status != PLAIT_OK && status != PLAIT_ERROR_MEMORY)
            status = add(catalog, (plait_location){.samples = path}, status);
        PLAIT_TRY(status);
    }
    catalog->format = NULL;
    return PLAIT_OK;
}

plait_status plait_catalog_add_bare(plait_catalog *catalog, const char *path) {
    bool wanted = !*catalog->within;
    if (!wanted)
        PLAIT_TRY(plait_record_exists(path, &wanted));
    return wanted ? plait_catalog_add(catalog, (plait_location){.samples = path}) : PLAIT_OK;
}

static plait_status search(plait_catalog *catalog, const char *path, int depth);

/* Searches each entry of a folder, except hidden ones. A subfolder that we have no permission to
 * list is skipped; at the top level that is an error. */
static plait_status search_folder(plait_catalog *catalog, const char *folder, int depth) {
    plait_listing listing = {0};
    plait_status status = plait_listing_read(folder, &listing);
    if (depth > 0 && status != PLAIT_OK && plait_path_is_forbidden(folder))
        status = PLAIT_OK; /* such as a disk's lost+found */
    for (size_t i = 0; status == PLAIT_OK && i < listing.count; i++) {
        plait_text path = {0};
        plait_text_format(&path, "%s/%s", folder, listing.names[i]);
        status = plait_text_status(&path);
        if (status == PLAIT_OK && listing.names[i][0] != '.')
            status = search(catalog, path.data, depth + 1);
        plait_text_release(&path);
    }
    plait_listing_release(&listing);
    return status;
}

static plait_status search(plait_catalog *catalog, const char *path, int depth) {
    catalog->within = depth > 0 ? path + strlen(catalog->path) + 1 : "";
    PLAIT_TRY(ask_formats(catalog, path));
    if (catalog->claimed)
        return PLAIT_OK;
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(path, &facts));
    if (facts.kind != PLAIT_PATH_FOLDER)
        return plait_catalog_add_bare(catalog, path);
    return depth < DEEPEST_FOLDER ? search_folder(catalog, path, depth) : PLAIT_OK;
}

bool plait_catalog_matches(plait_catalog *catalog, const char *path,
                           const char *const *extensions) {
    if (!catalog->recognised)
        return plait_has_extension(path, extensions);
    if (catalog->recognised != catalog->format)
        return false;
    catalog->misnamed = !plait_has_extension(path, extensions);
    return true;
}

static bool has_signature(const char *head, const char *signature) {
    for (; *signature; head++, signature++)
        if (*signature != '?' && *signature != *head)
            return false;
    return true;
}

static plait_status find_signature(const char *path, const plait_format **format) {
    char head[SIGNATURE_BYTES] = {0};
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    plait_status status =
        plait_file_read(file, 0, head, (size_t)plait_min(sizeof head, plait_file_size(file)));
    plait_file_close(file);
    for (const plait_format *const *each = plait_formats; *each; each++)
        for (const char *const *one = (*each)->signatures; one && *one; one++)
            if (has_signature(head, *one))
                *format = *each;
    return status;
}

/* Whether a record beside the file describes it as headerless. An unreadable record is ignored
 * here, and reported when the file is opened. */
static plait_status has_headerless_record(const char *path, bool *headerless) {
    plait_text name = {0};
    plait_record record = {0};
    plait_text_format(&name, "%s" PLAIT_RECORD_SUFFIX, path);
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK && plait_path_exists(name.data))
        status = plait_record_load_head(name.data, &record);
    *headerless =
        status == PLAIT_OK && record.headerless && record.bytes == plait_path_inspect(path).bytes;
    plait_record_release(&record);
    plait_text_release(&name);
    return status == PLAIT_ERROR_MEMORY ? status : PLAIT_OK;
}

/* Recognises the format from the file's first bytes. This is done only for a file that the caller
 * named, because a folder may hold thousands of files, and backup copies such as *.bak. */
static plait_status recognise(plait_catalog *catalog) {
    const char *path = catalog->path;
    if (plait_path_is_standard(path) || plait_path_inspect(path).kind != PLAIT_PATH_FILE)
        return PLAIT_OK;
    const plait_format *format = NULL;
    bool headerless = false;
    PLAIT_TRY(find_signature(path, &format));
    if (format)
        PLAIT_TRY(has_headerless_record(path, &headerless));
    catalog->recognised = headerless ? NULL : format;
    return PLAIT_OK;
}

static plait_status fill(plait_catalog *catalog, const char *path) {
    catalog->path = plait_copy_string(path);
    if (!catalog->path)
        return PLAIT_ERROR_MEMORY;
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        catalog->path[end - 1] = '\0';
    PLAIT_TRY(recognise(catalog));
    PLAIT_TRY(search(catalog, catalog->path, 0));
    if (catalog->count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "'%s' is a folder without a recording in a format that Plait knows",
                          path);
    return PLAIT_OK;
}

plait_status plait_catalog_create(const char *path, plait_catalog **catalog) {
    *catalog = plait_allocate(1, sizeof **catalog);
    plait_status status = *catalog ? fill(*catalog, path) : PLAIT_ERROR_MEMORY;
    if (status != PLAIT_OK) {
        plait_catalog_release(*catalog);
        *catalog = NULL;
    }
    return status;
}

void plait_catalog_release(plait_catalog *catalog) {
    if (!catalog)
        return;
    for (int i = 0; i < catalog->count; i++)
        plait_free(catalog->entries[i].name);
    plait_free(catalog->entries);
    plait_free(catalog->path);
    plait_free(catalog);
}

int plait_catalog_count(const plait_catalog *catalog) {
    return catalog->count;
}

const char *plait_catalog_name(const plait_catalog *catalog, int index) {
    return index >= 0 && index < catalog->count ? catalog->entries[index].name : NULL;
}

plait_status plait_catalog_check(const plait_catalog *catalog, int index) {
    if (!plait_catalog_name(catalog, index))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no stream %d: the last is %d", index,
                          catalog->count - 1);
    const plait_catalog_entry *entry = &catalog->entries[index];
    return entry->status ? PLAIT_FAIL(entry->status, "%s", entry->fault) : PLAIT_OK;
}

/* Choosing one stream of a catalog. */

/* Whether the character at `at` belongs to a word. A decimal point does, so that "8Hz" does not
 * match "12.8Hz". */
static bool is_in_word(const char *name, const char *at) {
    return plait_is_digit(*at) || (plait_to_lower(*at) >= 'a' && plait_to_lower(*at) <= 'z') ||
           (*at == '.' && at > name && plait_is_digit(at[-1]) && plait_is_digit(at[1]));
}

static bool has_words(const plait_catalog_entry *entry, const char *words) {
    const char *name = entry->name;
    for (const char *start = name; *start; start++) {
        size_t same = 0;
        while (words[same] && plait_to_lower(start[same]) == plait_to_lower(words[same]))
            same++;
        if (same > 0 && !words[same] && !is_in_word(name, start + same) &&
            (start == name || !is_in_word(name, start - 1)))
            return true;
    }
    return false;
}

static bool has_name(const plait_catalog_entry *entry, const char *name) {
    return strcmp(entry->name, name) == 0;
}

static bool is_principal(const plait_catalog_entry *entry, const char *name) {
    (void)name;
    return entry->location.principal;
}

/* How many entries pass the test. `*index` is the last of them. */
static int count_matches(const plait_catalog *catalog,
                         bool (*test)(const plait_catalog_entry *, const char *), const char *name,
                         int *index) {
    int matches = 0;
    for (int i = 0; i < catalog->count; i++) {
        if (test(&catalog->entries[i], name)) {
            matches++;
            *index = i;
        }
    }
    return matches;
}

bool plait_catalog_selects(const plait_catalog *catalog, int index, const char *name) {
    int named = 0;
    if (!name)
        return catalog->entries[index].location.principal;
    return count_matches(catalog, has_name, name, &named) > 0
               ? index == named
               : has_words(&catalog->entries[index], name);
}

static plait_status ask_for_stream(const plait_catalog *catalog, const char *name, int matches) {
    plait_text text = {0};
    if (name)
        plait_text_format(&text, "%s stream named like '%s'", matches ? "more than one" : "no",
                          name);
    else
        plait_text_format(&text, "%d streams", catalog->count);
    plait_text_append(&text, ": give option `stream` one of");
    for (int i = 0; i < catalog->count; i++)
        plait_text_format(&text, "%s '%s'", i ? "," : "", catalog->entries[i].name);
    plait_fail(PLAIT_ERROR_ARGUMENT, "'%s' has %s", catalog->path, plait_text_string(&text));
    plait_text_release(&text);
    return PLAIT_ERROR_ARGUMENT;
}

plait_status plait_catalog_find(const plait_catalog *catalog, const char *name, int *index) {
    *index = 0;
    if (!name && catalog->count == 1)
        return PLAIT_OK;
    int matches = count_matches(catalog, name ? has_name : is_principal, name, index);
    if (name && matches == 0)
        matches = count_matches(catalog, has_words, name, index);
    if (matches == 0 && !plait_path_is_standard(catalog->path) &&
        plait_path_is_absent(catalog->path))
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND, "there is no file or folder '%s'", catalog->path);
    if (matches == 0 && catalog->count == 1) /* detection may have failed: report that */
        PLAIT_TRY(plait_catalog_check(catalog, 0));
    return matches == 1 ? PLAIT_OK : ask_for_stream(catalog, name, matches);
}
