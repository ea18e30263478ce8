/* The metadata in a folder that holds a recording. */
#ifndef PLAIT_FORMATS_ARRAY_FOLDER_H
#define PLAIT_FORMATS_ARRAY_FOLDER_H

#include <plait/status.h>

#include <jansson.h>

/* Loads the first of `names`, which end with NULL, that the folder has. Without any, or if it is
 * no folder, `*json` is NULL. */
plait_status plait_folder_load_json(const char *folder, const char *const *names, json_t **json);

#endif
