/* The inside of a catalog, which the formats fill. */
#ifndef PLAIT_FORMATS_CATALOG_H
#define PLAIT_FORMATS_CATALOG_H

#include "base/error.h"

#include <plait/catalog.h>

/* Where one stream is. Only `samples` is required; the catalog makes other strings "", not NULL. */
typedef struct plait_location {
    const char *samples;  /* a file or a folder; its record is this and ".plait.json" */
    const char *metadata; /* if they are in a file or folder of their own */
    const char *stream;   /* tells it from the others at the path that was detected */
    int64_t number;       /* the format's own, to find the stream again */
    bool principal;       /* what people mean, if no other stream is principal too */
} plait_location;

typedef struct plait_catalog_entry {
    const struct plait_format *format; /* NULL if the file does not describe itself */
    plait_location location;
    char *name;
    plait_status status; /* of detecting it */
    const char *fault;   /* the message that goes with a failure */
} plait_catalog_entry;

struct plait_catalog {
    char *path;
    plait_catalog_entry *entries;
    int count;
    /* What is being tried: a format, on this path within `path`. */
    const struct plait_format *format;
    const char *within;
    bool claimed;
    const struct plait_format *recognised; /* NULL, or the one whose signature `path` has */
    bool misnamed;                         /* `path` has none of that format's extensions */
};

/* For the `detect` of a format with signatures: whether the file starts with one of those, or else
 * has no other format's and ends with one of the extensions. */
bool plait_catalog_matches(plait_catalog *catalog, const char *path, const char *const *extensions);

/* For a format's `detect`. The strings are copied. */
plait_status plait_catalog_add(plait_catalog *catalog, plait_location location);

/* The same for a file that need be no recording: a search takes it only if it has a record. */
plait_status plait_catalog_add_bare(plait_catalog *catalog, const char *path);

/* Whether plait_catalog_find would take that stream for `name`, if no other matched as well. */
bool plait_catalog_selects(const plait_catalog *catalog, int index, const char *name);

/* Fails unless there is such a stream, and it was detected without a fault. */
plait_status plait_catalog_check(const plait_catalog *catalog, int index);

#endif
