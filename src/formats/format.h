/* The table of formats. A format is one of these structs, and one row in format.c. */
#ifndef PLAIT_FORMATS_FORMAT_H
#define PLAIT_FORMATS_FORMAT_H

#include "base/text.h"
#include "formats/output.h"

#include <plait/file.h>

enum {
    PLAIT_METADATA_BYTES = 64 << 20 /* the most that a header may have */
};

/* Writes samples. Only `start` and `write` are required. */
typedef struct plait_encoder {
    /* Refuses what the format cannot hold, warns of what it loses, and adds any further files. */
    plait_status (*start)(plait_output *output);
    plait_status (*write)(plait_output *output, const void *frames, int64_t count);
    /* By now the description has its true length. */
    plait_status (*finish)(plait_output *output);
    /* Frees `state`, however far the others got. */
    void (*release)(plait_output *output);
} plait_encoder;

/* The files of a recording. All zero is an empty one. */
typedef struct plait_location {
    plait_text samples;
    plait_text metadata; /* empty, unless they are in a file of their own */
} plait_location;

typedef struct plait_format {
    /* Fills in the location if `path` leads to a recording that describes itself in this format.
     * NULL for a format that only the caller can describe. */
    plait_status (*detect)(const char *path, plait_location *location);
    /* The caller releases `*recording`, even after a failure. */
    plait_status (*open)(const plait_location *location, const plait_open_options *options,
                         plait_recording **recording);
    const char *const *extensions; /* that it writes, up to a NULL */
    plait_encoder encoder;
} plait_format;

extern const plait_format plait_spikeglx_format, plait_raw_format, plait_audio_format;

/* `*format` is NULL, and the samples are at `path`, if the file does not describe itself. */
plait_status plait_format_detect(const char *path, const plait_format **format,
                                 plait_location *location);

/* The format that writes files of that extension. The error lists the extensions. */
plait_status plait_format_for_output(const char *path, const plait_format **format);

/* The text in the contents of a file, past any byte-order mark. Fails unless there is UTF-8. */
plait_status plait_metadata_text(const plait_text *contents, const char **text);

/* Whether the path ends with one of them, in any letter case. */
bool plait_has_extension(const char *path, const char *const *extensions);

#endif
