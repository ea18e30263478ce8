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

/* Points `*text` past any byte-order mark. Fails if the contents are empty or have a NUL byte. */
plait_status plait_metadata_text(const plait_text *contents, const char **text);

/* Parses the contents of a file as an object or a list, in which no key comes twice. Python's NaN
 * and Infinity are read as null. The error gives the line, but no path. */
plait_status plait_metadata_parse_json(const plait_text *contents, json_t **json);

/* Loads and parses a file; the error names it. The caller releases `*json` with json_decref. */
plait_status plait_metadata_load_json(const char *path, json_t **json);

/* Puts "cannot read 'PATH': " before the message of a failure, and turns PLAIT_ERROR_ARGUMENT into
 * PLAIT_ERROR_DATA. PLAIT_OK and PLAIT_ERROR_MEMORY are returned unchanged. */
plait_status plait_metadata_wrap_error(plait_status status, const char *path);

/* Whether a failure came from the system (memory or I/O), not from the file's contents. Such a
 * failure must be reported even for an optional file, or the result would vary from run to run. */
bool plait_metadata_is_unreadable(plait_status status, const char *path);

/* Converts a positive rate to the exact fraction of its shortest decimal form. */
plait_status plait_metadata_rate(double hertz, plait_fraction *rate);

/* Fails unless a count from a header is from 1 to PLAIT_MAX_CHANNELS. */
plait_status plait_metadata_check_channels(int64_t channels);

/* Whether a path read from a file stays within that file's folder: relative, and without "..". */
bool plait_metadata_path_is_safe(const char *path);

/* The string that an object has under that key, or else "". */
const char *plait_metadata_string(const json_t *object, const char *key);

/* Rescales a channel whose unit is a voltage to "uV", and returns whether it is one. */
bool plait_metadata_to_microvolts(plait_channel *channel);

#endif
