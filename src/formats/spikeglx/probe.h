/* What a .meta says, or implies, about the electrodes of a Neuropixels probe. */
#ifndef PLAIT_FORMATS_SPIKEGLX_PROBE_H
#define PLAIT_FORMATS_SPIKEGLX_PROBE_H

#include "formats/spikeglx/parts.h"
#include "formats/spikeglx/stream.h"

#include <plait/observer.h>

/* Keys that Plait adds. SHIFTED: the ADC shifts were corrected. ACQUIRED_BAND: the band, "ap" or
 * "lf", in which renumbered channels were acquired. PROCESSED: values may exceed imMaxInt. */
#define PLAIT_SPIKEGLX_SHIFTED "plaitMayBeShifted"
#define PLAIT_SPIKEGLX_ACQUIRED_BAND "plaitAcquiredBand"
#define PLAIT_SPIKEGLX_PROCESSED "plaitProcessed"

enum {
    PLAIT_PROBE_3A = -1, /* the prototype, from before types had numbers */
    PLAIT_PROBE_UNNAMED = -2,
    PLAIT_PROBE_AP_GAIN_FIELD = 3 /* in ~imroTbl; the LF gain is next */
};

typedef struct plait_probe {
    const plait_meta *meta;
    const plait_spikeglx_stream *stream;
    int type;
    const plait_probe_part *part;     /* NULL if the grid is not known */
    const plait_probe_family *family; /* NULL if the electronics are not known */
    plait_meta_table imro;
    int acquired;    /* electrodes, in either band */
    int saved;       /* these are the file's first channels */
    int *cycles;     /* each acquired electrode's ADC cycle, or -1 if that is unknown */
    int cycle_count; /* 0 if none is known */
} plait_probe;

/* `probe` must be zeroed, and keeps pointers to `meta` and `stream`. Release it even after a
 * failure. */
plait_status plait_probe_read(const plait_meta *meta, const plait_spikeglx_stream *stream,
                              plait_probe *probe);
void plait_probe_release(plait_probe *probe);

/* Whether CatGT or Plait has applied the ADC shifts to the samples. */
bool plait_probe_is_shifted(const plait_meta *meta);

/* Sets the gain, unit, shift, position and use of the electrodes among `channels`. What cannot be
 * known is left as it is, with a warning about the file `name`. */
plait_status plait_probe_describe(const plait_probe *probe, const char *name,
                                  plait_observer observer, plait_channel *channels);

/* The part of plait_probe_describe that sets positions and `used`. */
plait_status plait_probe_place(const plait_probe *probe, const char *name, plait_observer observer,
                               plait_channel *channels);

#endif
