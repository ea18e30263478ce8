/* The metadata that SpikeInterface's binary and Zarr folders have in common. */
#ifndef PLAIT_FORMATS_SPIKEINTERFACE_FACTS_H
#define PLAIT_FORMATS_SPIKEINTERFACE_FACTS_H

#include "formats/format.h"

/* Plait's own annotations. The first is the version of them all, and of its own properties. */
#define PLAIT_SI_VERSION "plait_format_version"
#define PLAIT_SI_EXACT_RATE "plait_exact_rate" /* which a double may not hold */
#define PLAIT_SI_MAY_BE_SHIFTED "plait_may_be_shifted"

/* The array in which a Zarr keeps the bytes of the .meta of the file that it is a copy of. */
#define PLAIT_SI_META "spikeglx_meta"

#define PLAIT_SI_IS_FILTERED "is_filtered" /* SpikeInterface's own annotation */

enum {
    PLAIT_SI_LATEST_VERSION = 2,
    /* What the binary encoder regroups at a time: at least a frame, and within the cache. */
    PLAIT_SI_GATHERED_BYTES = 512 << 10
};

/* Lists with an item for each channel, or two for a location. */
typedef enum plait_si_property {
    PLAIT_SI_GAIN,
    PLAIT_SI_OFFSET,
    PLAIT_SI_PHYSICAL_GAIN,
    PLAIT_SI_PHYSICAL_OFFSET,
    PLAIT_SI_PHYSICAL_UNIT,
    PLAIT_SI_SHIFT,
    PLAIT_SI_LOCATION,
    PLAIT_SI_GROUP,
    PLAIT_SI_NAME,  /* only where names repeat, as channel_ids must not */
    PLAIT_SI_LABEL, /* the recorder's name, where the ids are numbers; only read */
    PLAIT_SI_KIND,
    PLAIT_SI_USED,
    PLAIT_SI_PROPERTIES
} plait_si_property;

/* Each one's name within a folder, such as "properties/group". */
extern const char *const plait_si_property_names[PLAIT_SI_PROPERTIES];

/* Any member may be NULL. It holds a reference to each. */
typedef struct plait_si_facts {
    json_t *rate, *channel_ids, *t_starts, *annotations, *probes;
    json_t *properties[PLAIT_SI_PROPERTIES];
} plait_si_facts;

void plait_si_facts_release(plait_si_facts *facts);

/* Microvolts in one of a unit, or 1 if it is not a voltage. */
double plait_si_microvolts(const char *unit);

/* Reading. */

/* Gives PLAIT_ERROR_NOT_FOUND if the folder has no such list. */
typedef plait_status plait_si_list_loader(const char *folder, const char *name, json_t **list);

/* Loads each property that the folder has, replacing any in `facts`. An unreadable one, such as a
 * pickle, gets a warning, or is an error if it is essential. Load `facts->probes` first. */
plait_status plait_si_load_properties(const char *folder, plait_si_list_loader *load,
                                      plait_observer observer, plait_si_facts *facts);

/* Describes all but the segments. The caller releases `*description`, even after a failure. */
plait_status plait_si_describe(const plait_si_facts *facts, plait_block shape, const char *folder,
                               plait_observer observer, plait_description **description);

/* Converts the shifts to samples of the current rate, or zeroes them if a step has corrected
 * them. */
plait_status plait_si_correct_shifts(const plait_si_facts *facts, const char *folder,
                                     plait_observer observer, plait_description *description);

/* Starts segment `index`, which has those frames. If it has `times`, which are otherwise NULL,
 * their gaps start further segments. */
plait_status plait_si_start_segment(const plait_si_facts *facts, size_t index, plait_range frames,
                                    plait_recording *times, plait_description *description);

/* Whether a Zarr folder's samples can be seen to have another codec. NULL names the default. */
bool plait_si_zarr_has_other_codec(const char *folder, const char *codec);

/* Writing. */

/* Refuses what such a folder cannot hold, and warns of what SpikeInterface will not find in it.
 * The description has the output's electrodes. */
plait_status plait_si_check_output(const plait_output *output,
                                   const plait_description *description);

/* Fills in `facts`, which must be zeroed. Release it even after a failure. */
plait_status plait_si_collect(const plait_description *description, plait_si_facts *facts);

/* The encoders. */
plait_status plait_si_binary_start(plait_output *output);
plait_status plait_si_binary_write(plait_output *output, const void *frames, int64_t count);
plait_status plait_si_binary_read_back(plait_output *output, plait_range range, void *frames);
plait_status plait_si_binary_finish(plait_output *output);
plait_status plait_si_zarr_start(plait_output *output);
plait_status plait_si_zarr_write(plait_output *output, const void *frames, int64_t count);
plait_status plait_si_zarr_seek(plait_output *output, int64_t frames);
plait_status plait_si_zarr_read_back(plait_output *output, plait_range range, void *frames);
plait_range plait_si_zarr_widen(const plait_output *output, plait_range range);
plait_status plait_si_zarr_finish(plait_output *output);
void plait_si_release(plait_output *output);

#endif
