/* What a writer is making: files that get their names together, once all are complete. */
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
    plait_draft *draft; /* NULL for a name that is only to be cleared */
    plait_text older;   /* while it is being published: where its forerunner is, if it has one */
    bool folder, published;
} plait_output_file;

typedef struct plait_output {
    plait_writer_options options; /* its `source` is valid only until the encoder has started */
    const char *path;
    /* The writer's own copy. The encoder sets its source to what a reader will find there. */
    plait_description *description;
    plait_events *events; /* the writer's own sorted copy, on the output's frames; NULL if none */
    bool holds_events; /* the encoder says so as it starts; otherwise they get a file beside it */
    plait_digest_text events_digest; /* of that file; empty if there is none */
    plait_draft *draft;              /* of `path` */
    int64_t bytes;                   /* in that draft; the encoder keeps the count */
    json_t *members; /* NULL, or the digest of each file that plait_output_put made */
    int64_t held;    /* frames that the encoder has taken, but would need again to resume */
    bool compressed, sequential; /* the encoder says: its size is not known; it cannot `seek` */
    void *state;                 /* the encoder's */
    plait_workspace *workspace;
    const char *resumed; /* NULL, or an earlier run's draft, which is to be `draft` */
    bool copies;         /* it gets all of the stored samples of the options' `source`, unchanged */
    plait_output_file *files;
    size_t file_count;
    bool pretending; /* names are checked, but no file is made */
} plait_output;

/* Claims a name, or says why it cannot be had. `*draft` belongs to the output. With a NULL `draft`,
 * publishing removes whatever has that name, since it would describe what was there before. A
 * name after the first is that of a record, events, a probe for Kilosort, a .ch or a .meta, and is
 * refused if the file that has it is not the older output's. */
plait_status plait_output_add(plait_output *output, const char *path, plait_draft **draft);

/* For an output of one file without a record, or "-": claims it as `draft`, and sweeps. */
plait_status plait_output_claim_alone(plait_output *output, const char *path);

/* Writes the text at `bytes` of such an output, and releases it. */
plait_status plait_output_append(plait_output *output, plait_text *text);

/* Claims the output's own name for a folder. One that exists can be replaced only if it is an older
 * output: it has no more bytes than its record says, and each name at its top starts as one of
 * `entries` does. */
plait_status plait_output_add_folder(plait_output *output, const char *path,
                                     const char *const *entries);

/* Makes a whole file within such a folder, and counts and hashes its bytes. */
plait_status plait_output_put(plait_output *output, const char *name, const plait_text *contents);
plait_status plait_output_put_json(plait_output *output, const char *name, const json_t *json);

/* Opens a file within the folder that is being resumed. */
plait_status plait_output_open_saved(const plait_output *output, const char *name,
                                     plait_file **file);

/* Whether a folder is being resumed, and has nothing of that name within it. */
plait_status plait_output_lacks_saved(const plait_output *output, const char *name, bool *lacks);

/* Fails if a name that one has claimed is also the other's, or inside its folder. */
plait_status plait_output_check_apart(const plait_output *one, const plait_output *other);
plait_status plait_output_check_paths_apart(const char *one, const char *other);

/* Removes what a run that is gone left in the workspace, with a warning unless it is resumed. In
 * that case its draft stays, and so does the file named `spared`. */
void plait_output_sweep(plait_output *output, const char *spared);

/* Fails if it can be known that their disks, or the limit on a file's size, will not take them. */
plait_status plait_outputs_check_space(plait_output *const *outputs, int count);

/* Syncs every file, and then names them in the order in which they were added. After a failure,
 * every name of every output means what it did before. */
plait_status plait_outputs_publish(plait_output *const *outputs, int count);

/* Removes the files, unless they were published, and releases the description. */
void plait_output_release(plait_output *output);

#endif
