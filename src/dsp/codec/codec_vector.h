#ifndef PLAIT_DSP_CODEC_CODEC_VECTOR_H
#define PLAIT_DSP_CODEC_CODEC_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in codec.plk. A place is a column of the signal or, from `width` up, of the digital
 * channels beside it. */
typedef struct plait_codec_shape {
    int32_t frames, channels;
    int32_t analogue, width, pitch, digital;
    float least; /* as in plait_codec_route */
} plait_codec_shape;

/* The map has these rows of floats, with a column for each channel. */
enum {
    PLAIT_MAP_PLACE,
    PLAIT_MAP_RUN,   /* how many channels from this one on have consecutive places */
    PLAIT_MAP_SCALE, /* 0 for a channel that is not read */
    PLAIT_MAP_BIAS,
    PLAIT_MAP_ROWS
};

/* The spans of a call. */
enum {
    PLAIT_CODEC_STORED,
    PLAIT_CODEC_SIGNAL,
    PLAIT_CODEC_DIGITAL,
    PLAIT_CODEC_MAP,
    PLAIT_CODEC_TALLY
};

enum {
    PLAIT_CODEC_TASK_FRAMES = 128,
    PLAIT_CODEC_ITEM_FRAMES = 8 /* FRAMES in codec.plk */
};

/* Packed frames are short, so a task takes more of them. */
static inline int64_t plait_codec_task_frames(const plait_codec_shape *shape) {
    return shape->pitch < shape->width ? 16 * PLAIT_CODEC_TASK_FRAMES : PLAIT_CODEC_TASK_FRAMES;
}

PLAIT_VECTOR_DECLARE(plait_decode_int16);
PLAIT_VECTOR_DECLARE(plait_decode_float32);
PLAIT_VECTOR_DECLARE(plait_encode_int16);
PLAIT_VECTOR_DECLARE(plait_encode_float32);

#endif
