/* What a SpikeGLX file says about the run that it is part of. */
#ifndef PLAIT_FORMATS_SPIKEGLX_RUN_H
#define PLAIT_FORMATS_SPIKEGLX_RUN_H

#include "recording/recording.h"

/* The parts of a name such as RUN_g0_t1.imec0.ap.bin. */
typedef struct plait_spikeglx_name {
    size_t run_length;
    int64_t gate, trigger;
    const char *ending; /* ".imec0.ap.bin", within the name */
} plait_spikeglx_name;

/* Returns false for a name of any other form. */
bool plait_spikeglx_parse_name(const char *name, plait_spikeglx_name *parts);

/* Sets the `acquisition` of a recording, if its description has the text of a .meta. */
plait_status plait_spikeglx_identify(plait_recording *recording);

#endif
