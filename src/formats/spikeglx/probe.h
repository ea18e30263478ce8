/* What a .meta says, or implies, about the electrodes of a Neuropixels probe. */
#ifndef PLAIT_FORMATS_SPIKEGLX_PROBE_H
#define PLAIT_FORMATS_SPIKEGLX_PROBE_H

#include "formats/spikeglx/stream.h"

#include <plait/observer.h>

/* Types of probe that share their electronics. */
typedef struct plait_probe_family {
    enum {
        PLAIT_GAIN_IN_ROWS,   /* of ~imroTbl, a channel each */
        PLAIT_GAIN_IN_HEADER, /* of ~imroTbl */
        PLAIT_GAIN_FIXED,     /* such a probe has no LF band of its own */
    } gain_source;
    double fixed_gain;
    double max_int;   /* for files that do not say */
    int adc_channels; /* that one ADC samples in turn; 0 if only ~muxTbl can tell their order */
} plait_probe_family;

enum {
    PLAIT_PROBE_3A = -1, /* the prototype, from before types had numbers */
    PLAIT_PROBE_UNNAMED = -2
};

typedef struct plait_probe {
    const plait_meta *meta;
    const plait_spikeglx_stream *stream;
    const char *name; /* of the file, for warnings */
    plait_observer observer;
    int type;
    const plait_probe_family *family; /* NULL for a type that is not known */
    plait_meta_table imro;
    int acquired;            /* electrodes, in either band */
    int saved;               /* these are the file's first channels */
    plait_channel *channels; /* to be filled in */
} plait_probe;

/* Sets the gain, unit, shift, position and use of the electrodes among `channels`. What cannot be
 * known is left as it is, with a warning. */
plait_status plait_probe_describe(const plait_meta *meta, const plait_spikeglx_stream *stream,
                                  const char *name, plait_observer observer,
                                  plait_channel *channels);

/* The part of that which concerns position and use. */
plait_status plait_probe_place(const plait_probe *probe);

#endif
