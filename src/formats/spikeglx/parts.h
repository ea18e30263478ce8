/* The Neuropixels probes by part number, with the facts of Janelia's ProbeTable 1.8. */
#ifndef PLAIT_FORMATS_SPIKEGLX_PARTS_H
#define PLAIT_FORMATS_SPIKEGLX_PARTS_H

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

#endif
