/* Telling whether a file is the probe that an output was written with. */
#ifndef PLAIT_FORMATS_GEOMETRY_KILOSORT_H
#define PLAIT_FORMATS_GEOMETRY_KILOSORT_H

#include <plait/description.h>

#define PLAIT_KILOSORT_SUFFIX ".kilosort.json"

/* Whether an output with this description gets a probe file. */
bool plait_geometry_has_kilosort(const plait_description *description);

/* Sets whether the file at `path` is exactly the probe file for this description. */
plait_status plait_geometry_compare_kilosort(const char *path, const plait_description *description,
                                             bool *same);

#endif
