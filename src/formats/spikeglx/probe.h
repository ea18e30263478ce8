/* Neuropixels probes: the table of parts, and what a .meta says about one. */
#ifndef PLAIT_FORMATS_SPIKEGLX_PROBE_H
#define PLAIT_FORMATS_SPIKEGLX_PROBE_H

#include <plait/observer.h>

#include "formats/spikeglx/stream.h"

/* The Neuropixels probes by part number, with the facts of Janelia's ProbeTable 1.8. */

/* Probes that share their electronics. */
typedef struct plait_probe_family {
    enum {
        PLAIT_GAIN_IN_ROWS,   /* of ~imroTbl, a channel each */
        PLAIT_GAIN_IN_HEADER, /* of ~imroTbl */
        PLAIT_GAIN_FIXED,     /* such a probe has no LF band of its own */
    } gain_source;
    double fixed_gain;
    double max_int; /* for files that do not say */
    int cycles;     /* ADC cycles in a frame, each for one channel; 0 if unknown */
    /* Each channel's ADC cycle, if the ADCs do not take the even and the odd channels in order. */
    const unsigned char *order;
    int order_count;
} plait_probe_family;

/* Lengths are in micrometres. */
typedef struct plait_probe_part {
    const char *numbers; /* each between blanks */
    const plait_probe_family *family;
    int reference; /* the channel of the reference sites on the shank; 0 if there are none */
    int columns;
    double column_pitch, row_pitch;
    double even_x, odd_x; /* of the first column, in even rows and in odd ones */
    double shank_pitch;
} plait_probe_part;

/* NULL if the part is not known. */
const plait_probe_part *plait_probe_find_part(const char *number);

/* The first part that had this imDatPrb_type, or NULL. Later parts of a type have the same family,
 * but may have another grid. */
const plait_probe_part *plait_probe_find_type(int type);

/* What a .meta says, or implies, about the electrodes of a Neuropixels probe. */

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
