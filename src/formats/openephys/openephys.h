/* Open Ephys's binary format: NODE/experimentE/recordingR/structure.oebin describes the streams in
 * continuous/FOLDER/continuous.dat beside it, and NODE/settings.xml describes the probes. */
#ifndef PLAIT_FORMATS_OPENEPHYS_OPENEPHYS_H
#define PLAIT_FORMATS_OPENEPHYS_OPENEPHYS_H

#include "base/text.h"

#include <plait/observer.h>
#include <plait/recording.h>

#include <jansson.h>

/* Whether a stream of the .oebin has electrodes, and is not a probe's LF band. */
bool plait_openephys_is_principal(const json_t *stream);

/* Whether a Neuropixels stream is the LF band, by its name or its rate, since streams can be
 * renamed. `hertz` is 0 if it is not known. */
bool plait_openephys_is_lf(const char *stream_name, double hertz);

/* Whether a stream of the .oebin comes from the Neuropixels plug-in. */
bool plait_openephys_is_neuropixels(const json_t *stream);

/* The number of channels, checked against their list. */
plait_status plait_openephys_count_channels(const json_t *stream, int *channels);

/* The caller releases `*description`, even after a failure. */
plait_status plait_openephys_describe(const json_t *stream, int64_t frames,
                                      plait_description **description);

/* Starts a segment wherever the sample numbers in `folder` jump and the file `samples` has no zeros
 * in place of the lost frames. Fails if their count shows that the file has another number of
 * channels. `path` is set to their file. */
plait_status plait_openephys_find_gaps(const char *folder, const char *samples,
                                       plait_observer observer, plait_description *description,
                                       plait_text *path);

/* Gives a stream's recording its TTLs and the session's messages, which are read on demand.
 * `folder` is the recording's, `structure` its .oebin, and `stream` an index among the continuous
 * streams. */
plait_status plait_openephys_attach_events(plait_recording *recording, const char *folder,
                                           const char *stream_folder, json_t *structure,
                                           size_t stream);

enum {
    PLAIT_OPENEPHYS_SITES = 1536 /* the most channels of a probe */
};

/* What settings.xml says of one Neuropixels probe, by channel. */
typedef struct plait_openephys_probe {
    char part[32];
    char plugin_version[16]; /* empty if it is not given */
    double ap_gain, lf_gain; /* 0 if the probe's gain is fixed */
    int count;
    struct {
        double x, y; /* NaN if it is not given */
        int shank;
    } sites[PLAIT_OPENEPHYS_SITES];
} plait_openephys_probe;

/* Finds the probe behind a stream of a processor, or fails with the reason. The stream's name is
 * NULL before version 0.6. */
plait_status plait_openephys_read_settings(const char *path, int64_t processor,
                                           const char *stream_name, plait_openephys_probe *probe);

/* Gives a Neuropixels stream its positions and shifts; what cannot be known gets a warning.
 * `version` is the recorder's. `path` is set to the settings of the recording in `folder`. */
plait_status plait_openephys_place(const char *folder, const json_t *stream, const char *version,
                                   plait_observer observer, plait_description *description,
                                   plait_text *path);

#endif
