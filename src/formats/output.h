/* An output: a set of files that are written under temporary names, and renamed together once all
 * of them are complete. */
#ifndef PLAIT_FORMATS_OUTPUT_H
#define PLAIT_FORMATS_OUTPUT_H

#include "base/draft.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/workspace.h"

#include <plait/file.h>

#include <jansson.h>

typedef struct plait_output_file {
    char *path;
    plait_draft *draft; /* NULL if an old file of this name is only to be removed */
    plait_text older;   /* during publishing: the backup of the file that it replaces, if any */
    bool folder, published;
} plait_output_file;

typedef struct plait_output {
    plait_writer_options options; /* its `source` is valid only until the encoder has started */
    const char *path;
    /* The writer's own copy. The encoder sets its source to what a reader will find there. */
    plait_description *description;
    plait_events *events; /* the writer's own sorted copy, on the output's frames; NULL if none */
    bool holds_events;    /* set by the encoder's `start`; if false, events get their own file */
    plait_digest_text events_digest; /* of that file; empty if there is none */
    plait_draft *draft;              /* of `path` */
    int64_t bytes;                   /* in that draft; the encoder keeps the count */
    json_t *members; /* NULL, or the digest of each file that plait_output_put made */
    int64_t held; /* frames that the encoder has buffered, which a resumed run must supply again */
    bool compressed,
        sequential; /* set by the encoder: the size is unpredictable; it cannot `seek` */
    void *state;    /* the encoder's */
    /* NULL, or the encoder sets it as it starts: changes frames as the format does in storing them.
     */
    void (*amend)(const plait_description *description, void *frames, int64_t count);
    plait_workspace *workspace;
    const char *resumed; /* NULL, or the path of an interrupted run's draft, to reopen as `draft` */
    bool copies;         /* the output is an exact copy of the stored samples of `source` */
    plait_output_file *files;
    size_t file_count;
    bool dry_run; /* names are checked, but no file is made */
} plait_output;

/* Reserves a path for one of the output's files, and creates its draft, which the output owns. If
 * `draft` is NULL, no file is written, and publishing removes any stale file of that name. The
 * first path is the output itself. Later ones are sidecars (a record, events, a probe, a .ch or a
 * .meta), and an existing file there must belong to the older output. */
plait_status plait_output_add(plait_output *output, const char *path, plait_draft **draft);

/* Claims the output's own name, which is `path` with that extension. The workspace is still named
 * after `path`. */
plait_status plait_output_add_as(plait_output *output, const char *path, const char *extension);

/* Makes a whole file that has the output's name with another extension, and hashes it as a member
 * of that name. */
plait_status plait_output_put_partner(plait_output *output, const char *extension,
                                      const plait_text *contents);

/* Starts an output that is a single file without a record, or "-". It sets `draft`, and removes
 * what an interrupted run left. */
plait_status plait_output_claim_alone(plait_output *output, const char *path);

/* Appends text to an output that plait_output_claim_alone started, and releases the text. */
plait_status plait_output_append(plait_output *output, plait_text *text);

/* Reserves the path of an output that is a folder. An existing folder can be replaced only if it is
 * an older output: it is no larger than its record says, and each top-level name starts with one of
 * `entries`. */
plait_status plait_output_add_folder(plait_output *output, const char *path,
                                     const char *const *entries);

/* Writes a whole file into an output folder, and notes its size and hash for the record. */
plait_status plait_output_put(plait_output *output, const char *name, const plait_text *contents);
plait_status plait_output_put_json(plait_output *output, const char *name, const json_t *json);

/* Opens a file within the folder that is being resumed. */
plait_status plait_output_open_saved(const plait_output *output, const char *name,
                                     plait_file **file);

/* Whether a folder is being resumed, and has nothing of that name within it. */
plait_status plait_output_lacks_saved(const plait_output *output, const char *name, bool *lacks);

/* Fails if two outputs would write the same path, or one would write inside the other's folder. */
plait_status plait_output_check_apart(const plait_output *one, const plait_output *other);
plait_status plait_output_check_paths_apart(const char *one, const char *other);

/* Removes what an interrupted run left in the workspace, and warns of it. If that run is being
 * resumed, there is no warning, and its draft and the file named `spared` stay. */
void plait_output_remove_stale(plait_output *output, const char *spared);

/* Fails early if the outputs certainly exceed the free disk space or the limit on file size. */
plait_status plait_outputs_check_space(plait_output *const *outputs, int count);

/* Syncs every file, and then renames them to their final paths, in the order in which they were
 * added. A failure rolls back all of the outputs, and restores the files that they replaced. */
plait_status plait_outputs_publish(plait_output *const *outputs, int count);

/* Removes the files, unless they were published, and releases the description. */
void plait_output_release(plait_output *output);

#endif
