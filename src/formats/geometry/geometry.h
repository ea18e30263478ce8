/* Electrode positions: loading them from a probe file, and writing the probe file for Kilosort. */
#ifndef PLAIT_FORMATS_GEOMETRY_GEOMETRY_H
#define PLAIT_FORMATS_GEOMETRY_GEOMETRY_H

#include <plait/description.h>

#include "formats/output.h"

#include <jansson.h>

typedef struct plait_site {
    int64_t channel;
    double x, y; /* micrometres */
    int shank;
    bool used;
} plait_site;

/* Replaces the signal channels' positions with those in a JSON or CSV file. Channels that it omits
 * are marked unused, with a warning. After a failure the description may only be released. */
plait_status plait_geometry_load(const char *path, plait_observer observer,
                                 plait_description *description);

/* These two call plait_geometry_place for each site, on a description that has no positions. The
 * JSON is probeinterface's or Kilosort's. */
plait_status plait_geometry_from_json(const json_t *json, plait_description *description);
plait_status plait_geometry_from_table(const plait_text *file, plait_description *description);

/* Replaces each shank id in a list with an integer. Ids that are all small integers are kept;
 * otherwise they are numbered from 0 in order of appearance. */
plait_status plait_geometry_number_shanks(json_t *shanks);

/* Gives a channel its position. Fails unless it is a signal that has none yet. */
plait_status plait_geometry_place(plait_description *description, plait_site site);

/* Adds PATH.kilosort.json to an output that has positions. Otherwise a stale one is removed. */
plait_status plait_geometry_add_kilosort(plait_output *output);

/* Telling whether a file is the probe that an output was written with. */

#define PLAIT_KILOSORT_SUFFIX ".kilosort.json"

/* Whether an output with this description gets a probe file. */
bool plait_geometry_has_kilosort(const plait_description *description);

/* Sets whether the file at `path` is exactly the probe file for this description. */
plait_status plait_geometry_compare_kilosort(const char *path, const plait_description *description,
                                             bool *same);

#endif
