/* An HDF5 dataset as a recording. HDF5 runs on one thread at a time, so where possible it only
 * fetches the stored chunks, which are then decoded in parallel. HDF5 itself reads the rest: other
 * filters and types, chunks that were never written, and unchunked data. */
#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/coding.h"
#include "formats/array/element.h"
#include "formats/array/storage.h"
#include "formats/metadata.h"
#include "formats/nwb/library.h"

enum {
    PIECE_BYTES = 1 << 20 /* read at once from data that have no chunks */
};

typedef struct dataset {
    char *path, *name;
    plait_file *file; /* the one that HDF5 reads */
    hid_t id, native_type;
    int dimensions;
    plait_element element;
    plait_chunk_grid grid;
    bool decoded_here;
    bool plain_edges; /* partial chunks at the edges are stored unfiltered, with no flag to show it
                       */
    plait_coding coding;
} dataset;

typedef struct stored_chunk {
    void *bytes; /* NULL if there is nothing to decode */
    hsize_t count;
    uint32_t skipped; /* a bit for each filter that the writer left out */
} stored_chunk;

static plait_status read_with_library(const dataset *self, const hsize_t start[2], void *chunk) {
    const plait_chunk_grid *grid = &self->grid;
    hsize_t shape[2] = {(hsize_t)grid->chunk.frames, (hsize_t)grid->chunk.channels};
    hsize_t count[2] = {
        (hsize_t)plait_min(grid->chunk.frames, grid->whole.frames - (int64_t)start[0]),
        (hsize_t)plait_min(grid->chunk.channels, grid->whole.channels - (int64_t)start[1])};
    hid_t from = plait_hdf5_hold(plait_h5.H5Dget_space(self->id));
    hid_t to = plait_hdf5_hold(plait_h5.H5Screate_simple(self->dimensions, shape, NULL));
    if (plait_h5.H5Sselect_hyperslab(from, H5S_SELECT_SET, start, NULL, count, NULL) < 0 ||
        plait_h5.H5Sselect_hyperslab(to, H5S_SELECT_SET, (hsize_t[2]){0}, NULL, count, NULL) < 0 ||
        plait_h5.H5Dread(self->id, self->native_type, to, from, H5P_DEFAULT, chunk) < 0)
        return plait_hdf5_fail(self->name);
    return PLAIT_OK;
}

static bool is_decoded_here(const dataset *self, const hsize_t start[2]) {
    const plait_chunk_grid *grid = &self->grid;
    bool partial = (int64_t)start[0] + grid->chunk.frames > grid->whole.frames ||
                   (int64_t)start[1] + grid->chunk.channels > grid->whole.channels;
    return self->decoded_here && !(partial && self->plain_edges);
}

static plait_status fetch(const dataset *self, const hsize_t start[2], void *chunk,
                          stored_chunk *stored) {
    if (!is_decoded_here(self, start) ||
        plait_h5.H5Dget_chunk_storage_size(self->id, start, &stored->count) < 0 || !stored->count)
        return read_with_library(self, start, chunk);
    PLAIT_TRY(plait_coding_check_stored(&self->coding, stored->count,
                                        plait_grid_chunk_bytes(&self->grid)));
    stored->bytes = plait_allocate_aligned(stored->count);
    if (!stored->bytes)
        return PLAIT_ERROR_MEMORY;
    if (plait_h5.H5Dread_chunk(self->id, H5P_DEFAULT, start, &stored->skipped, stored->bytes) < 0)
        return plait_hdf5_fail(self->name);
    return PLAIT_OK;
}

static plait_status unpack(const dataset *self, stored_chunk stored, void *chunk) {
    plait_coding coding = {0};
    for (int i = 0; i < self->coding.count; i++)
        if (!(stored.skipped >> i & 1))
            coding.steps[coding.count++] = self->coding.steps[i];
    size_t bytes = plait_grid_chunk_bytes(&self->grid);
    PLAIT_TRY(plait_coding_decode(&coding, stored.bytes, stored.count, chunk, bytes, NULL));
    plait_element_make_native(self->element, chunk, bytes / (size_t)self->element.bytes);
    return PLAIT_OK;
}

/* Fails if the file has shrunk since it was opened, for which HDF5 would silently give zeros. */
static plait_status check_length(const dataset *self) {
    return plait_file_read(self->file, plait_file_size(self->file) - 1, &(char){0}, 1);
}

/* The grid's chunk loader. Only the fetch holds the HDF5 lock, so that stored chunks are decoded in
 * parallel. If HDF5 has decoded the chunk itself, `stored.bytes` stays NULL. */
static plait_status load(void *context, int64_t row, int64_t column, void *chunk) {
    const dataset *self = context;
    hsize_t start[2] = {(hsize_t)(row * self->grid.chunk.frames),
                        (hsize_t)(column * self->grid.chunk.channels)};
    stored_chunk stored = {0};
    PLAIT_TRY(plait_hdf5_enter());
    plait_status status = plait_hdf5_leave(fetch(self, start, chunk, &stored));
    if (status == PLAIT_OK && stored.bytes)
        status = unpack(self, stored, chunk);
    plait_free(stored.bytes);
    PLAIT_TRY(check_length(self));
    if (status != PLAIT_OK)
        plait_fail(status, "the chunk at sample %llu: %s", (unsigned long long)start[0],
                   plait_last_error());
    return plait_metadata_wrap_error(status, self->path);
}

static plait_band locate(void *context, int64_t frame) {
    return plait_grid_locate(&((const dataset *)context)->grid, frame);
}

static plait_status decode(void *context, plait_band band, int part, void *frames) {
    return plait_grid_decode(&((const dataset *)context)->grid, band.index, part, load, context,
                             frames);
}

static void close_dataset(void *context) {
    dataset *self = context;
    if (self->id > 0 && plait_hdf5_enter() == PLAIT_OK) {
        plait_hdf5_hold(self->id);
        plait_hdf5_leave(PLAIT_OK);
    }
    plait_file_close(self->file);
    plait_free(self->path);
    plait_free(self->name);
    plait_free(self);
}

/* Finds the dataset's sample type. Its byte order is noted and then set to little-endian on a copy,
 * so that one table of HDF5 types matches both orders. */
static plait_status find_type(dataset *self) {
    const hid_t *natives[] = {
        [PLAIT_INT8] = plait_h5.H5T_STD_I8LE_g,      [PLAIT_UINT8] = plait_h5.H5T_STD_U8LE_g,
        [PLAIT_INT16] = plait_h5.H5T_STD_I16LE_g,    [PLAIT_UINT16] = plait_h5.H5T_STD_U16LE_g,
        [PLAIT_INT32] = plait_h5.H5T_STD_I32LE_g,    [PLAIT_UINT32] = plait_h5.H5T_STD_U32LE_g,
        [PLAIT_INT64] = plait_h5.H5T_STD_I64LE_g,    [PLAIT_UINT64] = plait_h5.H5T_STD_U64LE_g,
        [PLAIT_FLOAT32] = plait_h5.H5T_IEEE_F32LE_g, [PLAIT_FLOAT64] = plait_h5.H5T_IEEE_F64LE_g};
    hid_t type = plait_hdf5_hold(plait_h5.H5Tcopy(plait_hdf5_hold(plait_h5.H5Dget_type(self->id))));
    bool big_endian = plait_h5.H5Tget_order(type) == H5T_ORDER_BE;
    plait_h5.H5Tset_order(type, H5T_ORDER_LE);
    for (plait_dtype dtype = PLAIT_INT8; dtype <= PLAIT_FLOAT64; dtype++) {
        if (natives[dtype] && plait_h5.H5Tequal(type, *natives[dtype]) > 0) {
            self->native_type = *natives[dtype];
            self->element = plait_element_number(dtype);
            self->element.big_endian = big_endian;
            return PLAIT_OK;
        }
    }
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "the type of '%s' is not supported: integers, float32 and float64 are",
                      self->name);
}

static const char *name_codec(H5Z_filter_t filter) {
    static const struct {
        H5Z_filter_t filter;
        const char *name;
    } codecs[] = {{H5Z_FILTER_DEFLATE, "zlib"},
                  {H5Z_FILTER_SHUFFLE, "shuffle"},
                  {H5Z_FILTER_FLETCHER32, "fletcher32"},
                  {32001, "blosc"},
                  {32015, "zstd"}};
    for (size_t i = 0; i < PLAIT_COUNT(codecs); i++)
        if (codecs[i].filter == filter)
            return codecs[i].name;
    return "";
}

/* Decides who decodes the chunks: Plait if it has a codec for every filter, and otherwise HDF5. A
 * filter that neither has is an error. */
static plait_status find_filters(dataset *self, hid_t storage) {
    unsigned options = 0;
    plait_h5.H5Pget_chunk_opts(storage, &options);
    self->plain_edges = options & H5D_CHUNK_DONT_FILTER_PARTIAL_CHUNKS;
    self->decoded_here = true;
    for (int i = 0; i < plait_h5.H5Pget_nfilters(storage); i++) {
        char label[48] = "";
        H5Z_filter_t filter = plait_h5.H5Pget_filter2(storage, (unsigned)i, NULL, NULL, NULL,
                                                      sizeof label, label, NULL);
        if (plait_coding_add(&self->coding, name_codec(filter), (size_t)self->element.bytes) ==
            PLAIT_OK)
            continue;
        self->decoded_here = false;
        if (plait_h5.H5Zfilter_avail(filter) > 0)
            continue;
        if (*name_codec(filter))
            return PLAIT_ERROR_UNSUPPORTED; /* keeping the message that names the missing library */
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "'%s' needs HDF5's filter %d (%s): put its plugin in HDF5_PLUGIN_PATH, "
                          "or store it with gzip, zstd or blosc",
                          self->name, filter, label);
    }
    return PLAIT_OK;
}

/* Opens the dataset, checks its shape and type, and sets its chunk grid. An unchunked dataset is
 * given chunks of about PIECE_BYTES, so that it is read in the same way. */
static plait_status inspect(dataset *self, const plait_hdf5 *file) {
    hid_t found = 0;
    PLAIT_TRY(plait_hdf5_find(file, self->name, &found));
    self->id = plait_h5.H5Oopen(file->file, self->name, file->links);
    hid_t space = plait_hdf5_hold(plait_h5.H5Dget_space(self->id));
    self->dimensions = plait_h5.H5Sget_simple_extent_ndims(space);
    if (self->dimensions < 0)
        return plait_hdf5_fail(self->name);
    if (self->dimensions < 1 || self->dimensions > 2)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "'%s' has %d dimensions, not one or two",
                          self->name, self->dimensions);
    PLAIT_TRY(find_type(self));
    hsize_t whole[2] = {0, 1}, most[2] = {0, 1}, chunk[2] = {0, 1};
    plait_h5.H5Sget_simple_extent_dims(space, whole, most);
    if (whole[0] > most[0] || whole[1] > most[1])
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' is damaged: its shape is beyond its own maximum",
                          self->name);
    PLAIT_TRY(plait_metadata_check_channels((int64_t)whole[1]));
    hid_t storage = plait_hdf5_hold(plait_h5.H5Dget_create_plist(self->id));
    if (plait_h5.H5Pget_layout(storage) != H5D_CHUNKED) {
        chunk[0] = PIECE_BYTES / whole[1] / (hsize_t)self->element.bytes;
        chunk[1] = whole[1];
    } else if (plait_h5.H5Pget_chunk(storage, 2, chunk) == self->dimensions) {
        PLAIT_TRY(find_filters(self, storage));
    } else {
        return plait_hdf5_fail(self->name);
    }
    return plait_grid_set(&self->grid, self->element.dtype,
                          (int64_t[]){(int64_t)whole[0], (int64_t)whole[1]},
                          (int64_t[]){(int64_t)chunk[0], (int64_t)chunk[1]}, PLAIT_TIME_MAJOR);
}

static plait_status describe(dataset *self, const plait_hdf5 *file,
                             plait_description **description) {
    if (!self->path || !self->name)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_file_open(self->path, &self->file));
    PLAIT_TRY(plait_hdf5_enter());
    PLAIT_TRY(plait_hdf5_leave(inspect(self, file)));
    plait_block whole = self->grid.whole;
    if (whole.frames == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has no samples", self->name);
    return plait_description_create(whole.channels, whole.frames, (plait_fraction){1, 1},
                                    whole.dtype, description);
}

plait_status plait_hdf5_open_samples(const plait_hdf5 *file, const char *name, const char *path,
                                     const plait_open_options *options,
                                     plait_recording **recording) {
    dataset *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->path = plait_copy_string(path);
    self->name = plait_copy_string(name);
    plait_description *description = NULL;
    plait_status status = describe(self, file, &description);
    if (status == PLAIT_OK)
        status = plait_chunks_open(
            description,
            (plait_chunks){.locate = locate,
                           .decode = decode,
                           .close = close_dataset,
                           .context = self,
                           .band_frames = self->grid.chunk.frames,
                           .parts = plait_grid_parts(&self->grid),
                           .threads = options->threads,
                           .memory = options->memory,
                           .chunk_bytes = (int64_t)plait_grid_chunk_bytes(&self->grid)},
            recording);
    else
        close_dataset(self);
    plait_description_release(description);
    return status;
}

/* Exercises HDF5 in a dry run. Only a crash or a hang matters, so a chunk's error is ignored. */
static plait_status touch(dataset *self, const plait_hdf5 *file) {
    PLAIT_TRY(inspect(self, file));
    plait_h5.H5Dget_storage_size(self->id);
    stored_chunk stored = {0};
    void *chunk = plait_allocate_aligned(plait_grid_chunk_bytes(&self->grid));
    if (chunk)
        fetch(self, (hsize_t[2]){0}, chunk, &stored);
    plait_free(stored.bytes);
    plait_free(chunk);
    return PLAIT_OK;
}

plait_status plait_hdf5_touch_samples(const plait_hdf5 *file, const char *name) {
    PLAIT_TRY(plait_hdf5_enter());
    dataset self = {.name = (char *)name};
    plait_status status = touch(&self, file);
    plait_hdf5_hold(self.id);
    return plait_hdf5_leave(status);
}
