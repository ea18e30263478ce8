/* Where electrodes are: the files that say so for any recording, and the one for Kilosort. */
#ifndef PLAIT_FORMATS_GEOMETRY_GEOMETRY_H
#define PLAIT_FORMATS_GEOMETRY_GEOMETRY_H

#include "formats/output.h"

#include <jansson.h>

typedef struct plait_site {
    int64_t channel;
    double x, y; /* micrometres */
    int shank;
    bool used;
} plait_site;

/* Gives the signal channels the positions in a JSON or CSV file, in place of their own. Those that
 * it leaves out become unused, with a warning. After a failure the description is only fit to
 * release. */
plait_status plait_geometry_load(const char *path, plait_observer observer,
                                 plait_description *description);

/* These two call plait_geometry_place for each site, on a description that has no positions. The
 * JSON is probeinterface's or Kilosort's. */
plait_status plait_geometry_from_json(const json_t *json, plait_description *description);
plait_status plait_geometry_from_table(const plait_text *file, plait_description *description);

/* Replaces a list of the contacts' shanks, as names or numbers, with integers from 0 up. Numbers
 * are kept if all are such; otherwise the shanks are numbered as they are met. */
plait_status plait_geometry_number_shanks(json_t *shanks);

/* Fails unless the site's channel is a signal that has no position yet. */
plait_status plait_geometry_place(plait_description *description, plait_site site);

/* Adds PATH.kilosort.json to an output that has positions, and clears that name otherwise. */
plait_status plait_geometry_add_kilosort(plait_output *output);

#endif
