/* The table of formats. A format is one of these structs, and one row in format.c. */
#ifndef PLAIT_FORMATS_FORMAT_H
#define PLAIT_FORMATS_FORMAT_H

#include "base/listing.h"
#include "formats/catalog.h"
#include "formats/metadata.h"
#include "formats/output.h"

/* Writes samples. Only `start` and `write` are required. */
typedef struct plait_encoder {
    /* Refuses what the format cannot hold, warns of what it loses, and adds any further files. */
    plait_status (*start)(plait_output *output);
    plait_status (*write)(plait_output *output, const void *frames, int64_t count);
    /* By now the description has its true length. */
    plait_status (*finish)(plait_output *output);
    /* Frees `state`, however far the others got. */
    void (*release)(plait_output *output);
    /* NULL, unless the output is a folder: how the names at its top can start, up to a NULL. */
    const char *const *entries;
    /* Goes on after so many frames, which an earlier run wrote. NULL if `bytes` says it all. */
    plait_status (*seek)(plait_output *output, int64_t frames);
    /* Reads frames that an earlier run wrote. NULL if the draft is one file that has them packed.
     */
    plait_status (*read_back)(plait_output *output, plait_range range, void *frames);
    /* Extends a range to the frames that can only be written with it. NULL if there are none. */
    plait_range (*widen)(const plait_output *output, plait_range range);
    /* The memory that it holds for each of the options' threads. NULL if there is none. */
    int64_t (*thread_bytes)(const plait_description *description, const char *codec);
    /* Whether a file at `path` states its own type, and can have this one. NULL if the format keeps
     * the input's type, and takes another gain where that will not do. */
    bool (*states)(const char *path, plait_dtype dtype);
    bool floats_are_full_scale; /* its floats run from -1 to 1, and so cannot hold microvolts */
    /* NULL, or the options' `codec` can be one of these, up to a NULL. The first is the default. */
    const char *const *codecs;
} plait_encoder;

/* How much of a description a format's own files give. */
typedef enum plait_format_says {
    PLAIT_SAYS_MOST = 0, /* a record that matches can say more */
    PLAIT_SAYS_SHAPE, /* `open` needs the options' `raw` for the rest, unless there is a record */
    PLAIT_SAYS_ALL,   /* a record has nothing to add */
} plait_format_says;

typedef struct plait_format {
    /* Calls plait_catalog_add for each stream, if `path` is a file or a folder of this format. The
     * path may not exist. NULL for a format that only the caller can describe. */
    plait_status (*detect)(const char *path, plait_catalog *catalog);
    /* NULL, or how its files start, up to a NULL. A '?' stands for any byte. */
    const char *const *signatures;
    plait_format_says says;
    /* `open` itself applies the options' `unit`, `kind` and `bad`, and gives the codes of digital
     * channels in place of their stored numbers. */
    bool scales_by_kind;
    /* The caller releases `*recording`, even after a failure. */
    plait_status (*open)(const plait_location *location, const plait_open_options *options,
                         plait_recording **recording);
    const char *const *extensions; /* that it writes, up to a NULL; NULL if it only reads */
    plait_encoder encoder;
} plait_format;

extern const plait_format plait_spikeglx_format, plait_raw_format, plait_audio_format;
extern const plait_format plait_openephys_format, plait_mtscomp_format, plait_edf_format;
extern const plait_format plait_npy_format, plait_nwb_format, plait_zarr_format;
extern const plait_format plait_spikeinterface_format, plait_spikeinterface_zarr_format;
extern const plait_format plait_intan_format, plait_brainvision_format;
extern const plait_format plait_blackrock_format, plait_neuralynx_format;

/* In the order in which they are asked to detect, up to a NULL. Those that a second file describes
 * come first, since their samples may start with any bytes. */
extern const plait_format *const plait_formats[];

/* The format that writes files of that extension. The error lists the extensions. */
plait_status plait_format_for_output(const char *path, const plait_format **format);

/* Whether the path ends with one of them, in any letter case. */
bool plait_has_extension(const char *path, const char *const *extensions);

/* Lists the paths in a folder that have one of them, but for hidden files. Anything but a folder
 * that may be read has none. Release the listing even after a failure. */
plait_status plait_list_by_extension(const char *folder, const char *const *extensions,
                                     plait_listing *paths);

/* Sets `partner` to the path with another extension: in another letter case, if only such a file
 * exists. The path has an extension. */
plait_status plait_find_partner(const char *path, const char *extension, plait_text *partner);

#endif
