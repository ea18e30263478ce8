/* The inside of a description, for the recording layer and the formats. */
#ifndef PLAIT_RECORDING_DESCRIPTION_H
#define PLAIT_RECORDING_DESCRIPTION_H

#include <plait/description.h>

/* A channel, which owns its strings. */
typedef struct plait_column {
    plait_channel channel;
    int origin; /* its index in the source, before any remapping */
    /* Its loudspeaker, as a bit of a WAV file's channel mask; 0 if it has none. */
    int speaker;
} plait_column;

struct plait_description {
    const char *format;
    char *header; /* NULL, or the source's own metadata, for a writer of `format` to carry over */
    int64_t frames;
    plait_fraction rate;
    plait_dtype dtype;
    bool may_be_shifted, is_filtered;
    int channels;
    plait_column *columns;
    int64_t segment_count;
    plait_segment *segments;
};

/* `format` is in static storage. `header` is copied, and may be NULL. */
plait_status plait_description_set_source(plait_description *description, const char *format,
                                          const char *header);

static inline bool plait_channel_has_full_scale(const plait_channel *channel) {
    return channel->full_scale[0] < channel->full_scale[1];
}

/* Sets the full scale from two stored numbers, by the channel's gain and offset. */
void plait_channel_set_full_scale(plait_channel *channel, double one, double other);

/* Whether any channel has a full scale. */
bool plait_description_has_full_scale(const plait_description *description);
void plait_description_forget_full_scale(plait_description *description);

/* What keeps two recordings from being joined, such as "rate"; or NULL. */
const char *plait_description_find_difference(const plait_description *a,
                                              const plait_description *b);

/* The most frames that a recording may have. It keeps byte offsets within 64 bits for any sample
 * type. */
int64_t plait_most_frames(int channels);

size_t plait_description_frame_bytes(const plait_description *description);

/* Fails unless the description has all of those frames. */
plait_status plait_description_check_range(const plait_description *description, plait_range range);

/* Multiplies the rate by a ratio, and each segment's length too, rounding up. Each segment starts
 * at the same instant as before. After a failure the description can only be released. */
plait_status plait_description_resample(plait_description *description, plait_fraction ratio);

/* Starts a segment at `frame`, at a time in seconds. The time is accurate to a millionth of a
 * sample. */
plait_status plait_description_start_segment_at(plait_description *description, int64_t frame,
                                                double seconds);

/* Whether any two segments have no fill between them. */
bool plait_description_has_gaps(const plait_description *description);

/* Whether `next` starts where `last` ends. */
bool plait_segment_follows(const plait_segment *next, const plait_segment *last);

/* When a segment starts, in seconds. */
double plait_description_segment_time(const plait_description *description, int64_t index);

/* The index of the last segment that starts at or before a frame that is not negative. */
int64_t plait_description_find_segment(const plait_description *description, int64_t frame);

#endif
