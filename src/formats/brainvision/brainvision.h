/* BrainVision: a text header (.vhdr), a text file of markers (.vmrk), and headerless samples.
 *
 * The header's comment is never kept, and of the markers' dates only the differences are. */
#ifndef PLAIT_FORMATS_BRAINVISION_BRAINVISION_H
#define PLAIT_FORMATS_BRAINVISION_BRAINVISION_H

#include "formats/array/storage.h"
#include "formats/format.h"

#include <plait/events.h>

typedef struct plait_brainvision_entry {
    const char *section, *key;
    char *value;
    int64_t line;
} plait_brainvision_entry;

/* The KEY=VALUE lines of a header or a marker file, in UTF-8. All zero is an empty one. */
typedef struct plait_brainvision_text {
    plait_text text;
    plait_brainvision_entry *entries;
    int64_t count;
} plait_brainvision_text;

/* Release it even after a failure. Errors name the path. */
plait_status plait_brainvision_load(const char *path, plait_brainvision_text *file);
void plait_brainvision_release(plait_brainvision_text *file);

/* The value of a key, in any letter case, or "". */
const char *plait_brainvision_get(const plait_brainvision_text *file, const char *section,
                                  const char *key);

/* The number in a key such as "Ch12", if the entry is in that section and has that prefix; or 0. */
int64_t plait_brainvision_number(const plait_brainvision_entry *entry, const char *section,
                                 const char *prefix);

/* Cuts a value at its commas, in place. Fields that it lacks are "". */
void plait_brainvision_split(char *value, const char **fields, int count);

/* Starts a segment at each "New Segment" of a marker file, and lists the markers. The caller
 * releases `*events`, even after a failure. */
plait_status plait_brainvision_read_markers(const char *path, plait_observer observer,
                                            plait_description *description, plait_events **events);

typedef struct plait_brainvision_samples {
    const char *header; /* its path */
    plait_flat_file file;
    const plait_open_options *options;
    plait_description *description; /* with the header's resolutions and units */
} plait_brainvision_samples;

/* Converts the description's voltages to uV, and takes the scale from its digital channels. */
plait_status plait_brainvision_open_samples(const plait_brainvision_samples *samples,
                                            plait_recording **recording);

#endif
