/* The internals of plait_catalog, the list of streams at a path. Each format's `detect` adds to
 * it. */
#ifndef PLAIT_FORMATS_CATALOG_H
#define PLAIT_FORMATS_CATALOG_H

#include "base/error.h"

#include <plait/catalog.h>

/* Where one stream is. Only `samples` is required; the catalog makes other strings "", not NULL. */
typedef struct plait_location {
    const char *samples;  /* a file or a folder; its record is this and ".plait.json" */
    const char *metadata; /* the metadata's file or folder, if that is separate */
    const char *stream;   /* the name that distinguishes it from other streams at the same path */
    int64_t number;       /* any value that the format needs to find the stream again */
    bool principal;       /* the default stream, provided that it is the only one so marked */
} plait_location;

typedef struct plait_catalog_entry {
    const struct plait_format *format; /* NULL if the file does not describe itself */
    plait_location location;
    char *name;
    plait_status status; /* the result of detection */
    const char *fault;   /* the message that goes with a failure */
} plait_catalog_entry;

struct plait_catalog {
    char *path;
    plait_catalog_entry *entries;
    int count;
    /* The state of the search: the format that is being tried, the current path relative to `path`,
     * and whether a format has recognised that. */
    const struct plait_format *format;
    const char *within;
    bool claimed;
    const struct plait_format *recognised; /* NULL, or the one whose signature `path` has */
    bool misnamed;                         /* `path` has none of that format's extensions */
};

/* For the `detect` of a format with signatures: whether the file is of this format. A signature
 * decides; if the file has none that is known, the extension does. */
bool plait_catalog_matches(plait_catalog *catalog, const char *path, const char *const *extensions);

/* For a format's `detect`. The strings are copied. */
plait_status plait_catalog_add(plait_catalog *catalog, plait_location location);

/* Like plait_catalog_add, for a file that may not be a recording, such as any .npy. If it was found
 * by searching a folder, it is added only if it has a record. */
plait_status plait_catalog_add_bare(plait_catalog *catalog, const char *path);

/* Whether plait_catalog_find would take that stream for `name`, if no other matched as well. */
bool plait_catalog_selects(const plait_catalog *catalog, int index, const char *name);

/* Fails unless the stream exists and its detection succeeded. */
plait_status plait_catalog_check(const plait_catalog *catalog, int index);

#endif
