/* EDF and BDF: a header, then data records that each hold a run of samples of every signal. For
 * privacy, the fields about the patient and the session are never kept, and no message quotes them
 * or an annotation. */
#ifndef PLAIT_FORMATS_EDF_EDF_H
#define PLAIT_FORMATS_EDF_EDF_H

#include "base/file.h"
#include "base/integer.h"
#include "formats/catalog.h"

#include <plait/file.h>

/* The recording field of a file that Plait wrote. In such a file, a signal's transducer field gives
 * its kind, and the annotation PLAIT_EDF_PADDING marks what fills the last record of a segment. */
#define PLAIT_EDF_OWN_RECORDING "Startdate X X X Plait"
#define PLAIT_EDF_PADDING "BAD_ACQ_SKIP"

typedef struct plait_edf_signal {
    char label[2 * 16 + 1], unit[2 * 8 + 1]; /* in UTF-8 */
    double physical[2], digital[2];          /* minimum and maximum; NaN if it is no number */
    int64_t samples, offset;                 /* in a record; the offset is in bytes */
    double gain, intercept; /* physical = stored x gain + intercept, if the gain is normal */
    bool annotations;
    bool states_kind; /* as `kind` */
    plait_channel_kind kind;
    bool as_codes; /* it is read through plait_edf_to_codes */
} plait_edf_signal;

typedef struct plait_edf {
    plait_file *file;
    plait_dtype dtype;
    bool discontinuous;
    bool is_own;             /* Plait wrote it */
    plait_fraction duration; /* of a record, in seconds */
    int64_t header_bytes, record_bytes;
    int64_t records, stated_records; /* the latter is -1 if the recorder did not finish */
    int count;
    plait_edf_signal *signals;
} plait_edf;

/* `edf` must be zeroed. Release it even after a failure. */
plait_status plait_edf_open(const char *path, plait_edf *edf);
void plait_edf_release(plait_edf *edf);

/* The records of so many samples that a segment takes, the last of which may be padded. */
static inline int64_t plait_edf_count_records(const plait_segment *segment, int64_t samples) {
    return plait_divide_up(segment->frames.stop - segment->frames.start, samples);
}

/* A stream is the signals that have the same number of samples in a record. */
bool plait_edf_is_in_stream(const plait_edf_signal *signal, int64_t samples);
int plait_edf_count_channels(const plait_edf *edf, int64_t samples);

/* Guesses a signal's kind from its label and unit. */
plait_channel_kind plait_edf_kind(const plait_edf_signal *signal);

/* Describes the location's stream, and sets `as_codes`. The caller releases `*description`, even
 * after a failure. */
plait_status plait_edf_describe(plait_edf *edf, const plait_location *location,
                                const plait_open_options *options, plait_description **description);

/* Adds the annotations to a list for any of the file's streams. */
plait_status plait_edf_list_annotations(const plait_edf *edf, plait_events *events);

/* Whether a signal's physical values can serve as codes: once rounded, they fit in 16 bits, and
 * different stored numbers stay different. This reads the whole signal. */
plait_status plait_edf_has_codes(const plait_edf *edf, const plait_edf_signal *signal,
                                 bool *has_codes);

/* Whether a signal's codes can exceed 32767, in which case an EDF stream is read as int32. */
bool plait_edf_has_wide_codes(const plait_edf_signal *signal);

/* Replaces a signal's stored numbers with its rounded physical values. */
void plait_edf_to_codes(const plait_edf_signal *signal, plait_dtype dtype, void *samples,
                        int64_t count);

/* BioSemi's Status has its trigger code in the low 16 bits, and the amplifier's flags above.
 * Readers know that only of a BDF, so writers of other EEG formats clear the flags, in int32 or
 * float32. The channel is known by its name, since it may have been through an archive. */
bool plait_bdf_has_flags(const plait_description *description);
void plait_bdf_clear_flags(const plait_description *description, void *frames, int64_t count);

#endif
