/* A Zarr array in a folder: its metadata, and its chunks. */
#include "formats/zarr/array.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/array/coding.h"
#include "formats/array/storage.h"
#include "formats/metadata.h"

#include <inttypes.h>
#include <string.h>

/* Finding the metadata of groups and arrays. */

static plait_status load_node(const char *folder, plait_zarr_node *node, json_t **json) {
    static const char *const names[] = {"zarr.json", ".zarray", ".zgroup", NULL};
    PLAIT_TRY(plait_folder_load_json(folder, names, json));
    *node = !*json                            ? PLAIT_ZARR_NOTHING
            : json_object_get(*json, "shape") ? PLAIT_ZARR_ARRAY
                                              : PLAIT_ZARR_GROUP;
    return PLAIT_OK;
}

plait_status plait_zarr_inspect(const char *folder, plait_zarr_node *node, json_t **attributes) {
    json_t *json = NULL;
    plait_status status = load_node(folder, node, &json);
    if (json_object_get(json, "node_type"))
        *attributes = json_incref(json_object_get(json, "attributes"));
    else if (json)
        status = plait_folder_load_json(folder, (const char *const[]){".zattrs", NULL}, attributes);
    json_decref(json);
    return status;
}

plait_status plait_zarr_array_load(const char *folder, const char *name, plait_zarr_array *array) {
    plait_text_format(&array->path, "%s%s%s", folder, name ? "/" : "", name ? name : "");
    PLAIT_TRY(plait_text_status(&array->path));
    const char *path = array->path.data;
    plait_zarr_node node = PLAIT_ZARR_NOTHING;
    json_t *json = NULL;
    PLAIT_TRY(load_node(path, &node, &json));
    plait_status status = json ? plait_zarr_array_parse(json, array)
                               : PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND, "there is no such Zarr array");
    json_decref(json);
    return plait_metadata_wrap_error(status, path);
}

void plait_zarr_array_release(plait_zarr_array *array) {
    plait_snapshot_release(&array->snapshot);
    plait_text_release(&array->path);
}

void plait_zarr_free_arrays(plait_zarr_array *arrays, int count) {
    for (int i = 0; arrays && i < count; i++)
        plait_zarr_array_release(&arrays[i]);
    plait_free(arrays);
}

/* Finding a chunk, in a file of its own or in a shard, and decoding it. */

/* A chunk's position in a shard, as the index stores it. Both are all ones for an absent chunk. */
typedef struct extent {
    uint64_t offset, bytes;
} extent;

/* Decodes a range of a file's bytes into `chunk`, which has `room` bytes. The range may come from a
 * shard's index, so it is checked first. Uncoded data of the right size are read in place. */
static plait_status decode_extent(const plait_file *file, extent at, const plait_coding *coding,
                                  void *chunk, size_t room, size_t *bytes) {
    uint64_t size = (uint64_t)plait_file_size(file);
    if (at.offset > size || at.bytes > size - at.offset)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its index places a chunk beyond its end");
    PLAIT_TRY(plait_coding_check_stored(coding, at.bytes, room));
    if (coding->count == 0 && at.bytes == room)
        return plait_file_read(file, (int64_t)at.offset, chunk, room);
    void *stored = plait_allocate_aligned(at.bytes);
    plait_status status =
        stored ? plait_file_read(file, (int64_t)at.offset, stored, at.bytes) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_coding_decode(coding, stored, at.bytes, chunk, room, bytes);
    plait_free(stored);
    return status;
}

/* Verifies the checksum of a shard's index, if it has one. Shards that have passed are cached, so
 * that the whole index is not read again for each chunk. */
static plait_status check_index(const plait_file *file, extent at, plait_zarr_shards *shards,
                                int64_t shard) {
    atomic_llong *checked = &shards->checked[shard % PLAIT_ZARR_CHECKED_SHARDS];
    if (shards->index_coding.count == 0 || atomic_load(checked) == shard + 1)
        return PLAIT_OK;
    size_t bytes = at.bytes - sizeof(uint32_t);
    void *entries = plait_allocate_aligned(bytes);
    plait_status status = entries
                              ? decode_extent(file, at, &shards->index_coding, entries, bytes, NULL)
                              : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        atomic_store(checked, shard + 1);
    plait_free(entries);
    return status;
}

/* Looks up a chunk's offset and size in its shard's index: a row-major table of uint64 pairs, with
 * an optional checksum, at the start or end of the file. `index` counts chunks in the whole
 * array. */
static plait_status find_in_shard(const plait_file *file, plait_zarr_array *array,
                                  const int64_t index[2], extent *found) {
    plait_zarr_shards *shards = &array->shards;
    const int64_t *chunks = shards->chunks;
    int64_t bytes = chunks[0] * chunks[1] * (int64_t)sizeof(extent) +
                    shards->index_coding.count * (int64_t)sizeof(uint32_t);
    if (bytes > plait_file_size(file))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is too short for its index");
    int64_t start = shards->index_first ? 0 : plait_file_size(file) - bytes;
    int64_t across = plait_divide_up(array->shape[1], chunks[1] * array->chunk[1]);
    PLAIT_TRY(check_index(file, (extent){(uint64_t)start, (uint64_t)bytes}, shards,
                          index[0] / chunks[0] * across + index[1] / chunks[1]));
    int64_t entry = index[0] % chunks[0] * chunks[1] + index[1] % chunks[1];
    PLAIT_TRY(plait_file_read(file, start + entry * (int64_t)sizeof *found, found, sizeof *found));
    plait_element_make_native(shards->index_element, found, 2);
    return PLAIT_OK;
}

static void fill(const plait_zarr_array *array, char *chunk, size_t *bytes) {
    size_t size = (size_t)array->element.bytes;
    if (array->strings) {
        *bytes = 0;
    } else if (size > sizeof array->fill) {
        memset(chunk, 0, *bytes);
    } else {
        memcpy(chunk, array->fill, size);
        for (size_t done = size; done < *bytes; done *= 2)
            memcpy(chunk + done, chunk, (size_t)plait_min((int64_t)done, (int64_t)(*bytes - done)));
    }
}

/* Decodes a chunk from its own file or its shard, and then undoes the byte order and any delta
 * filter. An index entry with all bits set marks a chunk that was never written, which is
 * filled. */
static plait_status read_from(const plait_file *file, plait_zarr_array *array,
                              const int64_t index[2], void *chunk, size_t *bytes) {
    extent at = {0, (uint64_t)plait_file_size(file)};
    if (array->shards.chunks[0] > 0)
        PLAIT_TRY(find_in_shard(file, array, index, &at));
    if (at.offset == UINT64_MAX && at.bytes == UINT64_MAX) {
        fill(array, chunk, bytes);
        return PLAIT_OK;
    }
    PLAIT_TRY(
        decode_extent(file, at, &array->coding, chunk, *bytes, array->strings ? bytes : NULL));
    size_t count = *bytes / (size_t)array->element.bytes;
    if (array->element.kind == PLAIT_ELEMENT_NUMBER)
        plait_element_make_native(array->element, chunk, count);
    if (array->delta)
        plait_running_sums(array->element.dtype, chunk, 1, (int64_t)count, true);
    return PLAIT_OK;
}

/* Reads a chunk from the file at `path`. An absent file stands for a chunk of the fill value,
 * unless the array has none or has itself vanished. */
static plait_status read_path(const char *path, plait_zarr_array *array, const int64_t index[2],
                              void *chunk, size_t *bytes) {
    /* A dangling link is an error, not an absent chunk: it stands for data that were never
     * fetched. */
    if (plait_path_is_absent(path)) {
        if (plait_path_is_absent(array->path.data))
            return PLAIT_FAIL(PLAIT_ERROR_IO, "cannot read '%s': it has vanished",
                              array->path.data);
        if (array->must_be_whole)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "the chunk '%s' is missing, and its array has no fill value", path);
        fill(array, chunk, bytes);
        return PLAIT_OK;
    }
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    plait_status status =
        plait_metadata_wrap_error(read_from(file, array, index, chunk, bytes), path);
    plait_file_close(file);
    return status;
}

plait_status plait_zarr_read_chunk(plait_zarr_array *array, const int64_t index[2], void *chunk,
                                   size_t *bytes) {
    const int64_t *in_file = array->shards.chunks;
    plait_text path = {0};
    plait_text_format(&path, "%s/%s%" PRId64, array->path.data, array->key_prefix,
                      index[0] / plait_max(in_file[0], 1));
    if (array->dimensions == 2)
        plait_text_format(&path, "%c%" PRId64, array->separator,
                          index[1] / plait_max(in_file[1], 1));
    plait_status status =
        path.failed ? PLAIT_ERROR_MEMORY : read_path(path.data, array, index, chunk, bytes);
    if (status == PLAIT_OK)
        status = plait_snapshot_check(&array->snapshot, path.data);
    plait_text_release(&path);
    return status;
}
