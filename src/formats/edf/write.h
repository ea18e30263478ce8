/* Writing EDF+ and BDF+. */
#ifndef PLAIT_FORMATS_EDF_WRITE_H
#define PLAIT_FORMATS_EDF_WRITE_H

#include "formats/format.h"

extern const plait_scaling plait_edf_scaling;

/* The header has eight characters for a number. */
typedef struct plait_edf_number {
    char text[32];
    double value; /* that the text spells */
} plait_edf_number;

/* The minimum and the maximum from which a reader finds a signal's gain and offset. */
typedef struct plait_edf_scale {
    plait_edf_number physical[2];
    int digital[2];
    double error; /* in the value that a stored 0 stands for, in counts */
} plait_edf_scale;

/* The scale that comes nearest to the gain and offset of an analogue channel. */
plait_edf_scale plait_edf_find_scale(const plait_channel *channel, int bits);

/* What the choice of a record's length depends on, besides the description. */
typedef struct plait_edf_sizes {
    int64_t frame_bytes;
    int64_t annotation_bytes; /* about what each record needs for them */
} plait_edf_sizes;

typedef struct plait_edf_layout {
    int64_t frames; /* in a record */
    int64_t ticks;  /* its duration is ticks / scale seconds */
    int64_t scale;  /* a power of ten */
} plait_edf_layout;

/* The length of record that states the rate best, and then needs the least padding. Its `frames` is
 * 0 if no length will do. */
plait_edf_layout plait_edf_choose_layout(const plait_description *description,
                                         plait_edf_sizes sizes);

/* What the header says, besides the description. */
typedef struct plait_edf_facts {
    int bits; /* of a sample: 16 or 24 */
    plait_edf_layout layout;
    int64_t records;
    int64_t annotation_samples; /* in a record */
} plait_edf_facts;

plait_status plait_edf_format_header(const plait_description *description,
                                     const plait_edf_facts *facts, plait_text *header);

/* The members of the format's encoder. */
plait_dtype plait_edf_choose_dtype(const char *path, const plait_description *description);
plait_status plait_edf_start(plait_output *output);
plait_status plait_edf_write(plait_output *output, const void *frames, int64_t count);
plait_status plait_edf_seek(plait_output *output, int64_t frames);
plait_status plait_edf_read_back(plait_output *output, plait_range range, void *frames);
plait_range plait_edf_widen(const plait_output *output, plait_range range);
plait_status plait_edf_finish(plait_output *output);
void plait_edf_end(plait_output *output);

#endif
