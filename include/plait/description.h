/* Everything about a recording but its samples.
 *
 * Threads may share a description that none of them changes. A change that fails changes nothing.
 */
#ifndef PLAIT_DESCRIPTION_H
#define PLAIT_DESCRIPTION_H

#include <plait/dtype.h>
#include <plait/time.h>

#define PLAIT_MAX_CHANNELS 65536

/* The number of frames of something that is still being written. */
#define PLAIT_UNKNOWN_FRAMES INT64_MAX

typedef enum plait_channel_kind {
    PLAIT_CHANNEL_SIGNAL = 0,  /* an electrode or a microphone */
    PLAIT_CHANNEL_AUX = 1,     /* another analogue input: filtered, but never mixed */
    PLAIT_CHANNEL_DIGITAL = 2, /* bits, such as a sync word: never changed */
} plait_channel_kind;

/* "signal", "aux" or "digital"; NULL for any other value. */
PLAIT_API const char *plait_channel_kind_name(plait_channel_kind kind);

/* The library may append fields. To change a channel, copy its struct and set that. */
typedef struct plait_channel {
    const char *name;
    plait_channel_kind kind;
    double gain, offset; /* value = stored x gain + offset; the gain is never zero */
    const char *unit;    /* "uV" for electrodes, "FS" (full scale) for audio, "" if unknown */
    double shift;        /* how late the channel is sampled within its frame, in samples */
    double x, y;         /* micrometres, the shank's offset included; NaN if unknown */
    int shank;
    bool used; /* false for a reference site, which stays out of spatial stages */
    /* The least and the greatest value that the recorder can give, in the unit. Both are 0 if they
     * are unknown, or if a stage has changed the values. */
    double full_scale[2];
} plait_channel;

/* Frames that were recorded without a gap. The library owns this struct and may append fields. */
typedef struct plait_segment {
    plait_range frames;
    int64_t first_sample; /* the recorder's own number for the first of them */
    /* It starts exactly at first_sample + remainder, in samples. This is from -1/2 to 1/2, and 0
     * unless the rate was changed or the source gives its start in seconds. */
    plait_fraction remainder;
    /* These frames were not recorded. They fill a gap, in a file whose format cannot hold one. */
    bool is_fill;
} plait_segment;

typedef struct plait_description plait_description;

/* One segment of signal channels that are named by their index, used, of gain 1, and without a
 * unit or a position. `rate` is in Hz. */
PLAIT_API plait_status plait_description_create(int channels, int64_t frames, plait_fraction rate,
                                                plait_dtype dtype, plait_description **description);

/* The copy also holds what a writer carries over from the source, such as SpikeGLX's metadata. */
PLAIT_API plait_status plait_description_copy(const plait_description *description,
                                              plait_description **copy);
PLAIT_API void plait_description_release(plait_description *description);

/* Where it came from, in static storage: a format such as "raw", "spikeglx" or "wav", or "memory"
 * if a program made it. */
PLAIT_API const char *plait_description_format(const plait_description *description);

PLAIT_API int plait_description_channels(const plait_description *description);
PLAIT_API int64_t plait_description_frames(const plait_description *description);
PLAIT_API plait_fraction plait_description_rate(const plait_description *description);
PLAIT_API plait_dtype plait_description_dtype(const plait_description *description);

/* Valid until the description is changed or released; NULL if there is no such channel. */
PLAIT_API const plait_channel *plait_description_channel(const plait_description *description,
                                                         int index);

/* Copies `channel` and its strings, which may be the description's own. In the copies, '?' takes
 * the place of control characters and invalid UTF-8. `size` is that of the caller's struct: any
 * fields beyond it keep their values. */
PLAIT_API plait_status plait_description_set_channel_sized(plait_description *description,
                                                           int index, const plait_channel *channel,
                                                           size_t size);

static inline plait_status plait_description_set_channel(plait_description *description, int index,
                                                         const plait_channel *channel) {
    return plait_description_set_channel_sized(description, index, channel, sizeof *channel);
}

PLAIT_API plait_status plait_description_set_dtype(plait_description *description,
                                                   plait_dtype dtype);

/* Whether a program such as CatGT may already have made up for the channels' shifts. */
PLAIT_API bool plait_description_may_be_shifted(const plait_description *description);
PLAIT_API void plait_description_set_may_be_shifted(plait_description *description, bool may_be);

/* Whether an IIR or FIR filter is known to have run on the samples. A change of rate is not one. */
PLAIT_API bool plait_description_is_filtered(const plait_description *description);
PLAIT_API void plait_description_set_is_filtered(plait_description *description, bool is_filtered);

/* There is at least one segment. They are in order, and each frame is in exactly one. */
PLAIT_API int64_t plait_description_segment_count(const plait_description *description);

/* Valid until the description is changed or released; NULL if there is no such segment. */
PLAIT_API const plait_segment *plait_description_segment(const plait_description *description,
                                                         int64_t index);

/* Makes a segment start at `frame`, unless one does already, and sets its `first_sample`, with no
 * `remainder`. */
PLAIT_API plait_status plait_description_start_segment(plait_description *description,
                                                       int64_t frame, int64_t first_sample);

/* Sets the `remainder` of the segment that holds `frame`. Fails unless it is from -1/2 to 1/2. */
PLAIT_API plait_status plait_description_set_remainder(plait_description *description,
                                                       int64_t frame, plait_fraction remainder);

/* Sets `is_fill` of the segment that holds `frame`. */
PLAIT_API plait_status plait_description_set_fill(plait_description *description, int64_t frame,
                                                  bool is_fill);

/* As plait_position_parse, but a time counts the gaps between segments. A time within a gap gives
 * the first frame after it. */
PLAIT_API plait_status plait_description_parse_position(const plait_description *description,
                                                        const char *text, int64_t *frame);

/* Makes it describe only those frames, remembering where in the original they start. */
PLAIT_API plait_status plait_description_slice(plait_description *description, plait_range range);

/* Makes it describe only those channels, in that order. One may come more than once. */
PLAIT_API plait_status plait_description_remap(plait_description *description, const int *channels,
                                               int count);

/* A JSON object, with no newline at its end; docs/c/recordings.md lists its members. */
PLAIT_API plait_status plait_description_to_json(const plait_description *description, char **json);
PLAIT_API void plait_json_release(char *json);

#endif
