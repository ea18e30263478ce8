/* The kinds of stream that SpikeGLX records, and which of a stream's channels a file holds. */
#ifndef PLAIT_FORMATS_SPIKEGLX_STREAM_H
#define PLAIT_FORMATS_SPIKEGLX_STREAM_H

#include "formats/spikeglx/meta.h"

#include <plait/description.h>

enum {
    PLAIT_SPIKEGLX_GROUPS = 4,
    PLAIT_SPIKEGLX_AP = 0, /* the groups of a probe's electrodes */
    PLAIT_SPIKEGLX_LF = 1
};

/* Channels of one sort. A stream's groups follow one another in each frame. */
typedef struct plait_spikeglx_group {
    const char *prefix; /* of their names; NULL past the last group */
    plait_channel_kind kind;
    const char *gain_key; /* of an amplifier that they all have */
} plait_spikeglx_group;

typedef struct plait_spikeglx_device {
    const char *name; /* as it is in a file's name */
    bool probe;
    const char *rate_key, *range_key, *minimum_key, *max_int_key, *acquired_key, *saved_key;
    plait_spikeglx_group groups[PLAIT_SPIKEGLX_GROUPS];
} plait_spikeglx_device;

typedef struct plait_spikeglx_column {
    int group;
    int index;    /* among the group's acquired channels */
    int acquired; /* among all acquired channels */
} plait_spikeglx_column;

typedef struct plait_spikeglx_stream {
    const plait_spikeglx_device *device;
    int acquired[PLAIT_SPIKEGLX_GROUPS], saved[PLAIT_SPIKEGLX_GROUPS];
    int channels;
    plait_spikeglx_column *columns;
} plait_spikeglx_stream;

/* `stream` must be zeroed. Release it even after a failure. A .meta for one shank from IBL's
 * converter is first rewritten as SpikeGLX would have saved those channels. */
plait_status plait_spikeglx_stream_read(plait_meta *meta, plait_spikeglx_stream *stream);
void plait_spikeglx_stream_release(plait_spikeglx_stream *stream);

#endif
