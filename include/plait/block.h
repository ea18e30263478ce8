/* Samples in the caller's own memory. */
#ifndef PLAIT_BLOCK_H
#define PLAIT_BLOCK_H

#include <plait/dtype.h>

typedef enum plait_layout {
    PLAIT_TIME_MAJOR = 0,    /* a row is a frame */
    PLAIT_CHANNEL_MAJOR = 1, /* a row is a channel */
} plait_layout;

/* A block only points to its memory, and is passed by value. */
typedef struct plait_block {
    void *data;
    plait_dtype dtype;
    int64_t frames;
    int channels;
    plait_layout layout;
    int64_t stride; /* values from the start of one row to the next; 0: packed */
} plait_block;

#endif
