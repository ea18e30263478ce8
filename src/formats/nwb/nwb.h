/* The ElectricalSeries of an NWB file in HDF5. */
#ifndef PLAIT_FORMATS_NWB_NWB_H
#define PLAIT_FORMATS_NWB_NWB_H

#include "formats/format.h"
#include "formats/nwb/hdf5.h"

/* Attributes of a series that Plait wrote. The first has all that NWB has no place for. */
#define PLAIT_NWB_DESCRIPTION "plait_description" /* of all channels, as JSON */
#define PLAIT_NWB_CHANNEL_SERIES "plait_series"   /* of each channel; "" if it is in this one */
#define PLAIT_NWB_START "plait_start"             /* the first frame's time in the session */
#define PLAIT_NWB_EVENTS "/intervals/events"      /* the table of events in such a file */

/* Adds a stream for each series, under its name in the file. */
plait_status plait_nwb_list(const char *path, plait_catalog *catalog);

plait_status plait_nwb_open(const plait_location *location, const plait_open_options *options,
                            plait_recording **recording);

/* If Plait wrote the location's series, replaces `*recording`, which has it open, with one that has
 * the other channels and the events too. With a NULL `recording`, it only rehearses that. */
plait_status plait_nwb_complete(const plait_hdf5 *file, const plait_location *location,
                                const plait_open_options *options, plait_recording **recording);

#endif
