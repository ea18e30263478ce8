#include "recording/block.h"

#include "base/error.h"
#include "base/integer.h"
#include "recording/description.h"

#include <inttypes.h>
#include <string.h>

enum {
    TRANSPOSE_TILE = 32,
    SQUARE = 8
};

static int64_t row_count(plait_block block) {
    return block.layout == PLAIT_TIME_MAJOR ? block.frames : block.channels;
}

static int64_t row_length(plait_block block) {
    return block.layout == PLAIT_TIME_MAJOR ? block.channels : block.frames;
}

static int64_t stride(plait_block block) {
    return block.stride ? block.stride : row_length(block);
}

plait_status plait_block_check(plait_block block, plait_dtype dtype, int channels) {
    if (block.layout != PLAIT_TIME_MAJOR && block.layout != PLAIT_CHANNEL_MAJOR)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a layout", (int)block.layout);
    if (block.dtype != dtype || block.channels != channels)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the block must have %d channels of %s", channels,
                          plait_dtype_name(dtype));
    if (block.frames < 0 || (block.frames > 0 && !block.data))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the block has no memory for %" PRId64 " frames",
                          block.frames);
    int64_t values = 0;
    if (stride(block) < row_length(block) ||
        !plait_checked_multiply(stride(block), row_count(block), &values) ||
        values > INT64_MAX / (int64_t)sizeof(double))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a block cannot have rows of %" PRId64 " values at a stride of %" PRId64,
                          row_length(block), stride(block));
    return PLAIT_OK;
}

plait_block plait_block_packed(const plait_description *description, void *data, int64_t count) {
    return (plait_block){.data = data,
                         .dtype = description->dtype,
                         .frames = count,
                         .channels = description->channels};
}

bool plait_block_is_packed(plait_block block) {
    return block.layout == PLAIT_TIME_MAJOR && stride(block) == block.channels;
}

/* Moves the block's start by `count` steps along the axis that `layout` has its rows on. */
static plait_block advance(plait_block block, plait_layout layout, int64_t count) {
    block.stride = stride(block);
    int64_t values = block.layout == layout ? count * block.stride : count;
    block.data = (char *)block.data + values * (int64_t)plait_dtype_size(block.dtype);
    return block;
}

plait_block plait_block_frames(plait_block block, int64_t first, int64_t count) {
    block = advance(block, PLAIT_TIME_MAJOR, first);
    block.frames = count;
    return block;
}

plait_block plait_block_channels(plait_block block, int first, int count) {
    block = advance(block, PLAIT_CHANNEL_MAJOR, first);
    block.channels = count;
    return block;
}

static void copy_rows(plait_block to, plait_block from, size_t size) {
    size_t rows = (size_t)row_count(to), bytes = (size_t)row_length(to) * size;
    size_t to_pitch = (size_t)stride(to) * size, from_pitch = (size_t)stride(from) * size;
    if (to_pitch == bytes && from_pitch == bytes) {
        bytes *= rows;
        rows = 1;
    }
    for (size_t row = 0; row < rows; row++)
        memcpy((char *)to.data + row * to_pitch, (char *)from.data + row * from_pitch, bytes);
}

/* Inlined, so that a constant size makes each memcpy one move. */
static inline __attribute__((always_inline)) void transpose(plait_block to, plait_block from,
                                                            size_t size) {
    int64_t rows = row_count(to), length = row_length(to);
    size_t to_pitch = (size_t)stride(to) * size, from_pitch = (size_t)stride(from) * size;
    for (int64_t tile = 0; tile < length; tile += TRANSPOSE_TILE) {
        size_t stop = (size_t)plait_min(tile + TRANSPOSE_TILE, length);
        for (size_t row = 0; row < (size_t)rows; row++)
            for (size_t i = (size_t)tile; i < stop; i++)
                memcpy((char *)to.data + row * to_pitch + i * size,
                       (char *)from.data + i * from_pitch + row * size, size);
    }
}

typedef int16_t square_row __attribute__((vector_size(2 * SQUARE)));

/* Transposes 8 x 8 values in vector registers, by three rounds of interleaving. Each round moves
 * one bit of the row index into the column index. */
static void transpose_square(char *to, size_t to_pitch, const char *from, size_t from_pitch) {
    square_row rows[SQUARE], mixed[SQUARE];
    for (size_t i = 0; i < SQUARE; i++)
        memcpy(&rows[i], from + i * from_pitch, sizeof *rows);
    for (int round = 0; round < 3; round++) {
        for (size_t i = 0; i < SQUARE / 2; i++) {
            square_row a = rows[i], b = rows[i + SQUARE / 2];
            mixed[2 * i] = (square_row){a[0], b[0], a[1], b[1], a[2], b[2], a[3], b[3]};
            mixed[2 * i + 1] = (square_row){a[4], b[4], a[5], b[5], a[6], b[6], a[7], b[7]};
        }
        memcpy(rows, mixed, sizeof rows);
    }
    for (size_t i = 0; i < SQUARE; i++)
        memcpy(to + i * to_pitch, &rows[i], sizeof *rows);
}

/* Transposes 16-bit samples, the most common size, in 8 x 8 tiles. The last tile in each direction
 * overlaps the previous one. */
static void transpose_16_bits(plait_block to, plait_block from) {
    int64_t rows = row_count(to), length = row_length(to);
    size_t to_pitch = (size_t)stride(to) * 2, from_pitch = (size_t)stride(from) * 2;
    for (int64_t tile = 0; tile < length; tile += TRANSPOSE_TILE)
        for (int64_t next = 0; next < rows; next += SQUARE)
            for (int64_t at = tile; at < plait_min(tile + TRANSPOSE_TILE, length); at += SQUARE) {
                size_t row = (size_t)plait_min(next, rows - SQUARE);
                size_t column = (size_t)plait_min(at, length - SQUARE);
                transpose_square((char *)to.data + row * to_pitch + column * 2, to_pitch,
                                 (char *)from.data + column * from_pitch + row * 2, from_pitch);
            }
}

void plait_block_copy(plait_block to, plait_block from) {
    size_t size = plait_dtype_size(to.dtype);
    if (to.layout == from.layout)
        copy_rows(to, from, size);
    else if (size == 2 && to.frames >= SQUARE && to.channels >= SQUARE)
        transpose_16_bits(to, from);
    else if (size == 2)
        transpose(to, from, 2);
    else if (size == 3)
        transpose(to, from, 3);
    else if (size == 4)
        transpose(to, from, 4);
    else if (size == 8)
        transpose(to, from, 8);
    else
        transpose(to, from, size);
}

/* The length of the run of consecutive channel numbers that starts at index `first`. */
static int measure_run(const int *channels, int first, int count) {
    int run = 1;
    while (first + run < count && channels[first + run] == channels[first] + run)
        run++;
    return run;
}

void plait_block_gather(plait_block to, plait_block from, const int *channels) {
    for (int first = 0, run = 0; first < to.channels; first += run) {
        run = measure_run(channels, first, to.channels);
        plait_block_copy(plait_block_channels(to, first, run),
                         plait_block_channels(from, channels[first], run));
    }
}

void plait_block_scatter(plait_block to, const int *channels, plait_block from) {
    for (int first = 0, run = 0; first < from.channels; first += run) {
        run = measure_run(channels, first, from.channels);
        plait_block_copy(plait_block_channels(to, channels[first], run),
                         plait_block_channels(from, first, run));
    }
}
