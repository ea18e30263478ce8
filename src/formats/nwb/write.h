/* Writing NWB. The electrodes make one ElectricalSeries, and each other channel a TimeSeries. */
#ifndef PLAIT_FORMATS_NWB_WRITE_H
#define PLAIT_FORMATS_NWB_WRITE_H

#include "formats/format.h"
#include "formats/nwb/builder.h"
#include "formats/placement.h"
#include "formats/spikeinterface/auxiliary.h"

/* What is known of the session and its subject. */
typedef struct plait_nwb_session {
    json_t *facts; /* an object, with the members of the options' `metadata` file */
    double origin; /* the time on the recorder's clock, in seconds, at which the session starts */
} plait_nwb_session;

/* Takes the facts from the options' file and the recorder's metadata, and warns of those that NWB
 * requires and that neither gives. The caller releases the facts, even after a failure. */
plait_status plait_nwb_load_session(const plait_output *output, plait_nwb_session *session);

/* Adds what every NWB file has, the session and the subject. `identifier` is used if the facts have
 * none. */
void plait_nwb_add_session(plait_builder *builder, const plait_nwb_session *session,
                           const char *identifier);

/* The attributes that give an object its type, from the namespace "core" or "hdmf-common". */
json_t *plait_nwb_type(const char *space, const char *type);

typedef struct plait_nwb_contents {
    plait_builder *builder;
    const plait_output *output;
    plait_nwb_session session;
    plait_si_layout layout; /* the electrodes, and any other channels */
    plait_placement placement;
    double start; /* of the first frame, in seconds after the start of the session */
} plait_nwb_contents;

/* The device, a group for each shank, and the table of electrodes. */
void plait_nwb_add_electrodes(const plait_nwb_contents *contents);

/* The table of events, if there are any. */
void plait_nwb_add_events(const plait_nwb_contents *contents);

/* These add a series around an array that the caller has shaped. The electrodes come first, and get
 * `timestamps` unless that is NULL. `index` counts the other channels. */
void plait_nwb_add_electrical_series(const plait_nwb_contents *contents, plait_builder_array *data,
                                     plait_builder_array *timestamps);
void plait_nwb_add_other_series(const plait_nwb_contents *contents, int index,
                                plait_builder_array *data);

/* Adds the attributes from which Plait's reader puts the channels together again. */
plait_status plait_nwb_add_description(const plait_nwb_contents *contents);

/* The members of the format's encoder. */
plait_dtype plait_nwb_choose_dtype(const char *path, const plait_description *description);
int64_t plait_nwb_thread_bytes(const plait_description *description, const char *codec);
plait_status plait_nwb_start(plait_output *output);
plait_status plait_nwb_write(plait_output *output, const void *frames, int64_t count);
plait_status plait_nwb_finish(plait_output *output);
void plait_nwb_release(plait_output *output);

#endif
