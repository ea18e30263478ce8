/* The metadata in a folder that holds a recording. */
#ifndef PLAIT_FORMATS_ARRAY_FOLDER_H
#define PLAIT_FORMATS_ARRAY_FOLDER_H

#include <plait/status.h>

#include <jansson.h>

/* Loads the first of the NULL-terminated `names` that exists in the folder. `*json` is NULL if none
 * does, or if `folder` is not a folder. */
plait_status plait_folder_load_json(const char *folder, const char *const *names, json_t **json);

enum {
    PLAIT_MOST_FOLDER_PARTS = 2
};

/* Some of an output's channels, which are stored apart from the rest. */
typedef struct plait_folder_part {
    const char *prefix; /* of its files' names: empty, or a folder and a slash */
    const int *channels;
    int count;
} plait_folder_part;

#endif
