/* SpikeGLX: headerless int16 in a .bin, and its description in a .meta. */
#ifndef PLAIT_FORMATS_SPIKEGLX_SPIKEGLX_H
#define PLAIT_FORMATS_SPIKEGLX_SPIKEGLX_H

#include "formats/output.h"
#include "formats/spikeglx/probe.h"

/* The formats whose descriptions may keep a .meta. */
#define PLAIT_SPIKEGLX "spikeglx"
#define PLAIT_MTSCOMP "mtscomp"
#define PLAIT_ZARR "zarr"

bool plait_spikeglx_has_meta(const plait_description *description);

/* The text of a .meta, parsed. It must not be moved. */
typedef struct plait_spikeglx_source {
    plait_text header; /* its very bytes, which a description keeps */
    plait_meta meta;
    plait_spikeglx_stream stream;
    plait_probe probe; /* all zero unless the stream is a probe's */
} plait_spikeglx_source;

/* `source` must be zeroed. Release it even after a failure. */
plait_status plait_spikeglx_parse(const char *text, plait_spikeglx_source *source);
void plait_spikeglx_release(plait_spikeglx_source *source);

/* Describes that many frames, and keeps the meta in the description. `name` is for warnings. The
 * caller releases `*description`, even after a failure. */
plait_status plait_spikeglx_describe(const plait_spikeglx_source *source, int64_t frames,
                                     const char *name, plait_observer observer,
                                     plait_description **description);

/* Describes the samples at `path` from a .meta. With no `frames`, they are counted in that file.
 * The caller releases `*description`, even after a failure. */
plait_status plait_spikeglx_load(const char *meta_path, const char *path, int64_t frames,
                                 plait_observer observer, plait_description **description);

/* Writes into the empty `text` the description's original .meta, edited to fit the .bin at `path`,
 * and warns of what it cannot hold. If no .meta can describe the samples, the text stays empty,
 * with a warning. With `keep` it is not edited, unless the path names another band. */
plait_status plait_spikeglx_rewrite(const plait_description *description, const char *path,
                                    bool keep, plait_observer observer, plait_text *text);

/* Whether the output is an exact copy of one file that has a .meta, in samples and description.
 * That .meta then describes the output too. */
bool plait_spikeglx_is_copied(const plait_output *output);

/* For an encoder's `start`: gives the output a .meta if it can have one, and its description the
 * source `format`, or else `bare_format`. `*pending` is for plait_spikeglx_finish_meta. */
plait_status plait_spikeglx_start_meta(plait_output *output, const char *format,
                                       const char *bare_format, plait_draft **pending);
plait_status plait_spikeglx_finish_meta(plait_output *output, plait_draft *pending);

#endif
