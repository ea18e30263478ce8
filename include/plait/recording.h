/* A recording: frames of samples, one sample a channel, and the facts that give them meaning. */
#ifndef PLAIT_RECORDING_H
#define PLAIT_RECORDING_H

#include <plait/dtype.h>
#include <plait/time.h>

#define PLAIT_MAX_CHANNELS 65536

typedef enum plait_channel_kind {
    PLAIT_CHANNEL_SIGNAL = 0,  /* an electrode or a microphone */
    PLAIT_CHANNEL_AUX = 1,     /* another analogue input: filtered, but never mixed */
    PLAIT_CHANNEL_DIGITAL = 2, /* bits, such as a sync word: never changed */
} plait_channel_kind;

/* Fields are only ever appended. */
typedef struct plait_channel {
    size_t size;
    const char *name;
    plait_channel_kind kind;
    double gain, offset; /* value = stored x gain + offset */
    const char *unit;    /* "uV" for electrodes, "FS" (full scale) for audio, "" if unknown */
    double shift;        /* how late the channel is sampled within its frame, in samples */
    double x, y;         /* micrometres, the shank's offset included; NaN if unknown */
    int shank;
    bool used; /* false for a reference site, which stays out of spatial stages */
} plait_channel;

/* Everything about a recording but its samples. */
typedef struct plait_description plait_description;

PLAIT_API plait_status plait_description_copy(const plait_description *description,
                                              plait_description **copy);
PLAIT_API void plait_description_release(plait_description *description);

PLAIT_API int plait_description_channels(const plait_description *description);
PLAIT_API int64_t plait_description_frames(const plait_description *description);
PLAIT_API plait_fraction plait_description_rate(const plait_description *description);
PLAIT_API plait_dtype plait_description_dtype(const plait_description *description);

/* Valid until the description is changed or released; NULL if there is no such channel. */
PLAIT_API const plait_channel *plait_description_channel(const plait_description *description,
                                                         int index);

/* Copies `channel` and its strings, which may be the description's own. */
PLAIT_API plait_status plait_description_set_channel(plait_description *description, int index,
                                                     const plait_channel *channel);
PLAIT_API plait_status plait_description_set_dtype(plait_description *description,
                                                   plait_dtype dtype);

/* Makes it describe only those frames, remembering where in the original they start. */
PLAIT_API plait_status plait_description_slice(plait_description *description, plait_range range);

typedef struct plait_recording plait_recording;

/* Valid as long as the recording. */
PLAIT_API const plait_description *plait_recording_describe(const plait_recording *recording);

/* Reads stored values, frame after frame without padding. Threads may read at once. */
PLAIT_API plait_status plait_recording_read(plait_recording *recording, plait_range range,
                                            void *frames);

/* Takes another reference and returns `recording`. */
PLAIT_API plait_recording *plait_recording_retain(plait_recording *recording);
PLAIT_API void plait_recording_release(plait_recording *recording);

#endif
