/* SpikeInterface treats every channel of a folder as an electrode. Other channels, such as the sync
 * channel, therefore go to a nested folder, and are merged back in on reading. */
#ifndef PLAIT_FORMATS_SPIKEINTERFACE_AUXILIARY_H
#define PLAIT_FORMATS_SPIKEINTERFACE_AUXILIARY_H

#include "formats/array/storage.h"
#include "formats/format.h"

#define PLAIT_SI_AUXILIARY_BINARY "auxiliary.si"
#define PLAIT_SI_AUXILIARY_ZARR "auxiliary.zarr"

/* The key, in binary.json or the Zarr attributes, of those channels' indices in ascending order. It
 * is not an annotation, because SpikeInterface copies annotations to the folders that it saves. */
#define PLAIT_SI_AUXILIARY_CHANNELS "plait_auxiliary_channels"

typedef struct plait_si_layout {
    plait_folder_part parts[PLAIT_MOST_FOLDER_PARTS]; /* the electrodes, and then any others */
    int count;
    int *channels; /* which the parts point into; the owner frees it, even after a failure */
} plait_si_layout;

/* Sets the channels that are no electrodes apart, under `prefix`. They stay together if that is
 * NULL, or if there is no electrode. */
plait_status plait_si_lay_out(const plait_description *description, const char *prefix,
                              plait_si_layout *layout);

/* Opens one folder alone. `*indices` gets a reference to its PLAIT_SI_AUXILIARY_CHANNELS, if any.
 * The caller releases both, even after a failure. */
typedef plait_status plait_si_opener(const char *folder, const plait_open_options *options,
                                     plait_recording **recording, json_t **indices);

/* Opens a folder, together with the one named `auxiliary` within it if it says that it has one. */
plait_status plait_si_open_whole(const char *folder, const char *auxiliary, plait_si_opener *open,
                                 const plait_open_options *options, plait_recording **recording);

#endif
