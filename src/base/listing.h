/* The names in a folder. */
#ifndef PLAIT_BASE_LISTING_H
#define PLAIT_BASE_LISTING_H

#include "base/text.h"

/* All zero is an empty one. */
typedef struct plait_listing {
    char **names;
    size_t count;
} plait_listing;

/* Lists all but "." and "..", with "t2" before "t10". Release the listing even after a failure. */
plait_status plait_listing_read(const char *folder, plait_listing *listing);
void plait_listing_release(plait_listing *listing);

/* If nothing is at the path, respells those of its parts that exist in another letter case. */
plait_status plait_listing_respell(plait_text *path);

/* Sets `path` to FOLDER/NAME, respelt in that way. */
plait_status plait_listing_find(const char *folder, const char *name, plait_text *path);

#endif
