/* The record PATH.plait.json, which describes an output and says how it was made. */
#ifndef PLAIT_FORMATS_RECORD_H
#define PLAIT_FORMATS_RECORD_H

#include "base/hash.h"
#include "base/text.h"

#include <plait/recording.h>

#include <jansson.h>

#define PLAIT_RECORD_SUFFIX ".plait.json"
#define PLAIT_RECORD_NAME "plait-record"

enum {
    PLAIT_LARGEST_RECORD = 256 << 20 /* bytes; no limit for one that starts as Plait's own do */
};

/* macOS creates this file whenever a folder is viewed, so it does not count as a change. */
#define PLAIT_FINDER_FILE ".DS_Store"

typedef struct plait_record {
    plait_description *description;
    bool headerless; /* nothing but the record describes the file */
    int64_t bytes;   /* of the file */
    plait_digest_text checksum, first_block;
    plait_digest_text header; /* as plait_record_hash_header gives it */
    plait_digest_text events; /* of the file of events beside the output; empty if it has none */
    json_t *members; /* NULL, or the digests of the metadata files in a folder, by their names */
    char written_by[32]; /* of a record that was loaded: the release, such as "plait 0.1.0" */
    json_t *run;         /* of a record that was loaded: its provenance, or NULL */
} plait_record;

/* Hashes the format's own metadata (such as a .meta file), so that later edits can be detected. */
plait_digest_text plait_record_hash_header(const plait_description *description);

/* `provenance` is a JSON object, or NULL. */
plait_status plait_record_format(const plait_record *record, const char *provenance,
                                 plait_text *text);

/* `record` must be zeroed. Release it even after a failure. */
plait_status plait_record_load(const char *path, plait_record *record);

/* Like plait_record_load, but may skip `run`, which is slow to parse if it has a fitted matrix. */
plait_status plait_record_load_head(const char *path, plait_record *record);
void plait_record_release(plait_record *record);

/* Given the path of an output or of its record, sets both. Fails unless the record exists. */
plait_status plait_record_locate(const char *path, plait_text *output, plait_text *record);

/* The size of an output, be it a file or a folder. */
plait_status plait_record_measure(const char *path, int64_t *bytes);

/* Whether there is a record beside `path`. */
plait_status plait_record_exists(const char *path, bool *exists);

/* How many more bytes the files in a folder have than its record says; negative if fewer. */
plait_status plait_record_compare_folder(const char *folder, int64_t *excess);

#endif
