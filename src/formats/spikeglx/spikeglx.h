/* SpikeGLX: headerless int16 in a .bin, and its description in a .meta. */
#ifndef PLAIT_FORMATS_SPIKEGLX_SPIKEGLX_H
#define PLAIT_FORMATS_SPIKEGLX_SPIKEGLX_H

#include "formats/spikeglx/stream.h"

#include <plait/observer.h>

/* A key of our own, so that a .meta without its record still warns against shifting twice. */
#define PLAIT_SPIKEGLX_SHIFTED "plaitMayBeShifted"

/* The formats whose descriptions may keep a .meta. */
#define PLAIT_SPIKEGLX "spikeglx"
#define PLAIT_MTSCOMP "mtscomp"

/* Describes the samples at `path` from a .meta. With no `frames`, they are counted in that file.
 * The caller releases `*description`, even after a failure. */
plait_status plait_spikeglx_load(const char *meta_path, const char *path, int64_t frames,
                                 plait_observer observer, plait_description **description);

/* Describes that many frames of a stream, and keeps the meta in the description. `name` is for
 * warnings. The caller releases `*description`, even after a failure. */
plait_status plait_spikeglx_describe(const plait_meta *meta, const plait_spikeglx_stream *stream,
                                     int64_t frames, const char *name, plait_observer observer,
                                     plait_description **description);

/* Why a .meta cannot be written for a description that came with one; NULL if it can. */
const char *plait_spikeglx_obstacle(const plait_description *description);

/* Appends the .meta that the description came with, as it is to be for the .bin at `path`. */
plait_status plait_spikeglx_rewrite(const plait_description *description, const char *path,
                                    plait_text *text);

#endif
