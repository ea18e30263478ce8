/* Blackrock's NEV file, which has the events of the NSx files of the same name. Its spikes, and the
 * comments in its header, are not read. */
#ifndef PLAIT_FORMATS_BLACKROCK_NEV_H
#define PLAIT_FORMATS_BLACKROCK_NEV_H

#include "formats/clock.h"

/* Sets the gain and the unit of each channel that the file has a scale for. `electrodes` has the
 * recorder's number of each channel. */
plait_status plait_nev_read_gains(const char *path, const uint32_t *electrodes,
                                  plait_description *description);

/* Gives the recording the file's events, which are read when they are asked for. It takes over the
 * readings of the recording's clock. */
plait_status plait_nev_attach(const char *path, plait_clock *clock, plait_recording *recording);

#endif
