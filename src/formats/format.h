/* The table of formats. A format is one of these structs, and one row in format.c. */
#ifndef PLAIT_FORMATS_FORMAT_H
#define PLAIT_FORMATS_FORMAT_H

#include "base/listing.h"
#include "formats/catalog.h"
#include "formats/metadata.h"
#include "formats/output.h"

/* For a format that holds only integers, and states each channel's gain and offset in a few digits.
 */
typedef struct plait_scaling {
    int (*bits)(const char *path); /* of a signed sample in the file */
    /* Whether it can state the gain and offset of an analogue channel. */
    bool (*states)(const plait_channel *channel, int bits);
    /* Sets the finest gain and offset that it can state, and under which those values fit. */
    void (*fit)(plait_channel *channel, int bits, double least, double most);
} plait_scaling;

/* Writes samples. Only `start` and `write` are required. */
typedef struct plait_encoder {
    /* Rejects what the format cannot hold, warns of what it drops, and adds any further files. */
    plait_status (*start)(plait_output *output);
    plait_status (*write)(plait_output *output, const void *frames, int64_t count);
    /* Completes the files. The description has its final length by now. */
    plait_status (*finish)(plait_output *output);
    /* Frees the output's `state`. It is called even after a failure. */
    void (*release)(plait_output *output);
    /* For a format that writes a folder: the prefixes of its top-level names, NULL-terminated. */
    const char *const *entries;
    /* Prepares to continue after the `frames` that an interrupted run wrote. May be NULL if the
     * output's `bytes` is all the state that is needed. */
    plait_status (*seek)(plait_output *output, int64_t frames);
    /* Reads frames that an interrupted run wrote. May be NULL for one file of interleaved
     * frames. */
    plait_status (*read_back)(plait_output *output, plait_range range, void *frames);
    /* Extends a range to whole units of writing, such as chunks. NULL if any range will do. */
    plait_range (*widen)(const plait_output *output, plait_range range);
    /* The memory that the encoder needs for each thread. NULL if it needs none. */
    int64_t (*thread_bytes)(const plait_description *description, const char *codec);
    /* Whether a file at `path` records its own sample type, and supports this one. NULL if the
     * format always keeps the input's type, and changes the gain where the result would not fit. */
    bool (*states)(const char *path, plait_dtype dtype);
    bool floats_are_full_scale; /* its floats run from -1 to 1, and so cannot hold microvolts */
    /* The valid values of the options' `codec`, NULL-terminated, default first; or NULL. */
    const char *const *codecs;
    /* NULL, or the type in which it takes such samples, if that depends on more than `states`. */
    plait_dtype (*choose_dtype)(const char *path, const plait_description *description);
    const plait_scaling *scaling; /* NULL unless it holds only integers */
    /* NULL, or the extension of the file that gets the samples and the record, whichever of the
     * format's files the caller names. */
    const char *samples_extension;
    bool holds_gaps; /* in one file; a folder always does */
    /* The longest gap to fill by default, in seconds; 0 for PLAIT_DEFAULT_MAX_GAP. A format that
     * marks fills for its readers can take a pause too, and not only a dropout. */
    double max_gap;
} plait_encoder;

/* How complete the metadata in a format's own files are. */
typedef enum plait_format_describes {
    PLAIT_DESCRIBES_MOST = 0, /* enough to open the file; a matching record may add more */
    PLAIT_DESCRIBES_SHAPE,    /* only shape and type; the rest comes from `raw` or from a record */
    PLAIT_DESCRIBES_ALL,      /* everything; a record has nothing to add */
} plait_format_describes;

typedef struct plait_format {
    /* Calls plait_catalog_add for each stream, if `path` is a file or a folder of this format. The
     * path may not exist. NULL for a format that only the caller can describe. */
    plait_status (*detect)(const char *path, plait_catalog *catalog);
    /* The magic bytes that its files start with, NULL-terminated; or NULL. '?' matches any byte. */
    const char *const *signatures;
    plait_format_describes describes;
    /* `open` itself applies the options' `unit`, `kind` and `bad`, and gives the codes of digital
     * channels in place of their stored numbers. */
    bool scales_by_kind;
    /* The caller releases `*recording`, even after a failure. */
    plait_status (*open)(const plait_location *location, const plait_open_options *options,
                         plait_recording **recording);
    const char *const
        *extensions; /* of the files that it writes, NULL-terminated; NULL if it only reads */
    plait_encoder encoder;
} plait_format;

extern const plait_format plait_spikeglx_format, plait_raw_format, plait_audio_format;
extern const plait_format plait_openephys_format, plait_mtscomp_format, plait_edf_format;
extern const plait_format plait_npy_format, plait_nwb_format, plait_zarr_format;
extern const plait_format plait_spikeinterface_format, plait_spikeinterface_zarr_format;
extern const plait_format plait_intan_format, plait_brainvision_format;
extern const plait_format plait_blackrock_format, plait_neuralynx_format;

/* All formats in order of detection, NULL-terminated. Those with a separate metadata file come
 * first, because their samples could match another format's signature by chance. */
extern const plait_format *const plait_formats[];

/* The format that writes files of that extension. The error lists the extensions. */
plait_status plait_format_for_output(const char *path, const plait_format **format);

/* That format's encoder. It is an empty one if the path is NULL or has no format's extension. A
 * folder's path may end with slashes. */
const plait_encoder *plait_encoder_for_output(const char *path);

/* Whether the path ends with one of them, in any letter case. */
bool plait_has_extension(const char *path, const char *const *extensions);

/* Lists the paths in a folder that have one of them, but for hidden files. Anything but a folder
 * that may be read has none. Release the listing even after a failure. */
plait_status plait_list_by_extension(const char *folder, const char *const *extensions,
                                     plait_listing *paths);

/* Sets `partner` to `path` with its extension replaced by `extension`. If that file exists only in
 * another letter case, that spelling is used. `path` must have an extension. */
plait_status plait_find_partner(const char *path, const char *extension, plait_text *partner);

#endif
