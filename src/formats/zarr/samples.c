/* Arrays as the samples of a recording. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/storage.h"
#include "formats/metadata.h"
#include "formats/zarr/array.h"

typedef struct piece {
    plait_zarr_array *array;
    bool transposed;
    plait_chunk_grid grid;
    int64_t first_frame, first_band;
} piece;

typedef struct samples {
    plait_zarr_array *arrays;
    int count;
    piece pieces[];
} samples;

/* The array that contains `frame`: the last that starts at or before it, so never an empty one. */
static piece *find_piece(samples *self, int64_t frame) {
    int low = 0, high = self->count;
    while (high - low > 1) {
        int middle = low + (high - low) / 2;
        *(self->pieces[middle].first_frame <= frame ? &low : &high) = middle;
    }
    return &self->pieces[low];
}

static plait_band locate(void *context, int64_t frame) {
    const piece *in = find_piece(context, frame);
    plait_band band = plait_grid_locate(&in->grid, frame - in->first_frame);
    return (plait_band){in->first_band + band.index,
                        {in->first_frame + band.frames.start, in->first_frame + band.frames.stop}};
}

static plait_status load(void *context, int64_t row, int64_t column, void *chunk) {
    const piece *in = context;
    int64_t index[2] = {in->transposed ? column : row, in->transposed ? row : column};
    size_t bytes = plait_grid_chunk_bytes(&in->grid);
    return plait_zarr_read_chunk(in->array, index, chunk, &bytes);
}

static plait_status decode(void *context, plait_band band, int part, void *frames) {
    piece *in = find_piece(context, band.frames.start);
    if (part >= plait_grid_parts(&in->grid))
        return PLAIT_OK;
    return plait_grid_decode(&in->grid, band.index - in->first_band, part, load, in, frames);
}

static void close_samples(void *context) {
    samples *self = context;
    plait_zarr_free_arrays(self->arrays, self->count);
    plait_free(self);
}

static plait_status set_grid(piece *of) {
    const plait_zarr_array *array = of->array;
    int time = of->transposed;
    bool planar = array->dimensions == 2 && array->by_column != of->transposed;
    return plait_grid_set(&of->grid, array->element.dtype,
                          (int64_t[]){array->shape[time], array->shape[!time]},
                          (int64_t[]){array->chunk[time], array->chunk[!time]},
                          planar ? PLAIT_CHANNEL_MAJOR : PLAIT_TIME_MAJOR);
}

/* Places the arrays end to end in time, giving each its grid, first frame and first band, and takes
 * a snapshot of each. `chunks` gets the largest sizes among them, since one cache serves all. */
static plait_status lay_out(samples *self, bool transposed, plait_chunks *chunks) {
    int64_t frames = 0, bands = 0;
    for (int i = 0; i < self->count; i++) {
        piece *each = &self->pieces[i];
        *each = (piece){.array = &self->arrays[i],
                        .transposed = transposed,
                        .first_frame = frames,
                        .first_band = bands};
        PLAIT_TRY(plait_metadata_wrap_error(set_grid(each), each->array->path.data));
        PLAIT_TRY(plait_snapshot_take(&each->array->snapshot, each->array->path.data));
        frames += each->grid.whole.frames;
        bands += plait_divide_up(each->grid.whole.frames, each->grid.chunk.frames);
        chunks->band_frames = plait_max(chunks->band_frames, each->grid.chunk.frames);
        chunks->parts = (int)plait_max(chunks->parts, plait_grid_parts(&each->grid));
        chunks->chunk_bytes =
            plait_max(chunks->chunk_bytes, (int64_t)plait_grid_chunk_bytes(&each->grid));
    }
    return PLAIT_OK;
}

plait_status plait_zarr_open_arrays(plait_zarr_array *arrays, int count, bool transposed,
                                    const plait_description *description,
                                    const plait_open_options *options,
                                    plait_recording **recording) {
    samples *self = plait_allocate(1, sizeof *self + (size_t)count * sizeof(piece));
    if (!self) {
        plait_zarr_free_arrays(arrays, count);
        return PLAIT_ERROR_MEMORY;
    }
    self->arrays = arrays;
    self->count = count;
    plait_chunks chunks = {.locate = locate,
                           .decode = decode,
                           .close = close_samples,
                           .context = self,
                           .threads = options->threads,
                           .memory = options->memory};
    plait_status status = lay_out(self, transposed, &chunks);
    if (status == PLAIT_OK)
        return plait_chunks_open(description, chunks, recording);
    close_samples(self);
    return status;
}
