/* Loading the text that describes a recording, within the limits that every format shares. */
#ifndef PLAIT_FORMATS_METADATA_H
#define PLAIT_FORMATS_METADATA_H

#include "base/text.h"

#include <plait/description.h>

#include <jansson.h>

enum {
    PLAIT_METADATA_BYTES = 64 << 20,
    PLAIT_METADATA_DEPTH = 64 /* of JSON and XML */
};

/* The text in the contents of a file, past any byte-order mark. Fails unless there is UTF-8. */
plait_status plait_metadata_text(const plait_text *contents, const char **text);

/* Parses the contents of a file as an object or a list, in which no key comes twice. Python's NaN
 * and Infinity are read as null. The error gives the line, but no path. */
plait_status plait_metadata_parse_json(const plait_text *contents, json_t **json);

/* Loads and parses a file; the error names it. The caller releases `*json` with json_decref. */
plait_status plait_metadata_load_json(const char *path, json_t **json);

/* Passes on PLAIT_OK and PLAIT_ERROR_MEMORY. Any other failure gets "cannot read 'PATH': " before
 * its message, and is no longer the fault of the caller's arguments. */
plait_status plait_metadata_blame(plait_status status, const char *path);

/* Whether a failure is the machine's, and says nothing of what a file holds. Doing without the file
 * would then give a result that the next run does not. */
bool plait_metadata_is_unreadable(plait_status status, const char *path);

/* The rate that a double's shortest digits spell, or an error unless it is positive. */
plait_status plait_metadata_rate(double hertz, plait_fraction *rate);

/* Fails unless a count from a header is from 1 to PLAIT_MAX_CHANNELS. */
plait_status plait_metadata_check_channels(int64_t channels);

/* Whether a path that a file gives stays within its folder: it is relative, and has no "..". */
bool plait_metadata_path_is_safe(const char *path);

/* The string that an object has under that key, or else "". */
const char *plait_metadata_string(const json_t *object, const char *key);

/* Rescales a channel whose unit is a voltage to "uV", and returns whether it is one. */
bool plait_metadata_to_microvolts(plait_channel *channel);

#endif
