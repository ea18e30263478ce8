/* The ElectricalSeries of an NWB file in HDF5. */
#ifndef PLAIT_FORMATS_NWB_NWB_H
#define PLAIT_FORMATS_NWB_NWB_H

#include "formats/format.h"

/* Adds a stream for each series, under its name in the file. */
plait_status plait_nwb_list(const char *path, plait_catalog *catalog);

plait_status plait_nwb_open(const plait_location *location, const plait_open_options *options,
                            plait_recording **recording);

#endif
