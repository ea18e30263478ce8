/* The metadata of an array, in either version. */
#include "base/error.h"
#include "base/integer.h"
#include "formats/metadata.h"
#include "formats/zarr/array.h"
#include "recording/sample.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define NUMCODECS "numcodecs."

enum {
    INDEX_ENTRY_BYTES = 16
};

static plait_status invalid(const char *what) {
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "its %s is missing or makes no sense", what);
}

static const char *text_of(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

static bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

/* A codec, a type or a grid: a name alone, or one beside its settings. */
typedef struct extension {
    const char *name;
    const json_t *settings;
} extension;

static extension read_extension(const json_t *json) {
    if (json_object_get(json, "id"))
        return (extension){plait_metadata_string(json, "id"), json};
    const char *name =
        json_is_string(json) ? json_string_value(json) : plait_metadata_string(json, "name");
    if (plait_starts_with(name, NUMCODECS))
        name += strlen(NUMCODECS);
    return (extension){name, json_object_get(json, "configuration")};
}

static plait_status read_lengths(const json_t *list, int dimensions, int64_t least,
                                 const char *what, int64_t lengths[2]) {
    if (json_array_size(list) != (size_t)dimensions)
        return invalid(what);
    lengths[1] = 1;
    for (int axis = 0; axis < dimensions; axis++) {
        const json_t *length = json_array_get(list, (size_t)axis);
        lengths[axis] = json_integer_value(length);
        if (!json_is_integer(length) || lengths[axis] < least)
            return invalid(what);
    }
    return PLAIT_OK;
}

static plait_status read_shape(const json_t *list, plait_zarr_array *array) {
    size_t dimensions = json_array_size(list);
    if (dimensions < 1 || dimensions > 2)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it has %zu dimensions, not one or two",
                          dimensions);
    array->dimensions = (int)dimensions;
    return read_lengths(list, array->dimensions, 0, "shape", array->shape);
}

/* Parses the element type of either version. `strings` says that a filter has already declared
 * strings of variable length, which are then handled as single bytes. */
static plait_status read_type(const json_t *json, bool strings, plait_zarr_array *array) {
    extension type = read_extension(json);
    int64_t bytes = json_integer_value(json_object_get(type.settings, "length_bytes"));
    if (json_is_array(json))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its elements are structures, not numbers");
    array->strings = strings || same(type.name, "string");
    if (array->strings)
        array->element = (plait_element){PLAIT_ELEMENT_UTF8, .bytes = 1};
    else if (same(type.name, "fixed_length_utf32") && bytes > 0 && bytes < INT32_MAX &&
             !(bytes % 4))
        array->element = (plait_element){PLAIT_ELEMENT_UTF32, .bytes = bytes};
    else
        return plait_element_parse(type.name, &array->element);
    return PLAIT_OK;
}

/* Parses fill_value into the bytes of one element. Integers and hexadecimal bit patterns are copied
 * without passing through a double, which could round them. With null, no chunk may be missing,
 * except in an array of variable-length strings. */
static plait_status read_fill(const json_t *json, plait_zarr_array *array) {
    plait_dtype dtype = array->element.dtype;
    array->must_be_whole = json_is_null(json) && !array->strings;
    if (array->element.kind != PLAIT_ELEMENT_NUMBER) {
        array->fill[0] = json_is_true(json);
        return PLAIT_OK;
    }
    const char *text = json_is_string(json) ? json_string_value(json) : "";
    bool real = plait_dtype_is_float(dtype), hexadecimal = plait_starts_with(text, "0x");
    if (hexadecimal || (json_is_integer(json) && !real)) {
        uint64_t bits = hexadecimal ? strtoull(text, NULL, 16) : (uint64_t)json_integer_value(json);
        memcpy(array->fill, &bits, sizeof bits);
        return PLAIT_OK;
    }
    double value = json_number_value(json);
    if (real && (same(text, "NaN") || same(text + (*text == '-'), "Infinity")))
        value = *text == 'N' ? NAN : *text == '-' ? -INFINITY : INFINITY;
    else if (!(json_is_number(json) || json_is_null(json)) ||
             plait_samples_fit(dtype, &value, 1) > 0)
        return invalid("fill_value");
    plait_samples_store(dtype, array->fill, &value, 1);
    return PLAIT_OK;
}

static plait_status read_delta(const json_t *settings, plait_zarr_array *array) {
    const char *type = plait_metadata_string(settings, "dtype");
    plait_element given, stored;
    PLAIT_TRY(plait_element_parse(type, &given));
    PLAIT_TRY(plait_element_parse(text_of(settings, "astype", type), &stored));
    if (array->delta || array->coding.count > 0 || !given.dtype ||
        given.dtype != array->element.dtype || stored.dtype != given.dtype ||
        given.big_endian != array->element.big_endian || stored.big_endian != given.big_endian)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its codec 'delta' is supported only first, and in the array's own type");
    array->delta = true;
    return PLAIT_OK;
}

/* Reads a codec that both Zarr versions have. */
static plait_status read_shared_codec(extension codec, plait_zarr_array *array) {
    if (same(codec.name, "vlen-utf8") && array->strings)
        return PLAIT_OK;
    if (same(codec.name, "delta"))
        return read_delta(codec.settings, array);
    const json_t *width = json_object_get(codec.settings, "elementsize");
    return plait_coding_add(&array->coding, codec.name,
                            width ? (size_t)plait_max(json_integer_value(width), 1) : 4);
}

static plait_status read_separator(const char *separator, plait_zarr_array *array) {
    array->separator = *separator;
    return same(separator, ".") || same(separator, "/") ? PLAIT_OK : invalid("separator");
}

static plait_status parse_version_2(const json_t *json, plait_zarr_array *array) {
    const json_t *filters = json_object_get(json, "filters");
    const json_t *compressor = json_object_get(json, "compressor");
    bool strings = same(read_extension(json_array_get(filters, 0)).name, "vlen-utf8");
    PLAIT_TRY(read_type(json_object_get(json, "dtype"), strings, array));
    PLAIT_TRY(read_lengths(json_object_get(json, "chunks"), array->dimensions, 1, "list of chunks",
                           array->chunk));
    const char *order = plait_metadata_string(json, "order");
    if (!same(order, "C") && !same(order, "F"))
        return invalid("order");
    array->by_column = same(order, "F");
    for (size_t i = 0; i < json_array_size(filters); i++)
        PLAIT_TRY(read_shared_codec(read_extension(json_array_get(filters, i)), array));
    if (compressor && !json_is_null(compressor))
        PLAIT_TRY(read_shared_codec(read_extension(compressor), array));
    array->key_prefix = "";
    return read_separator(text_of(json, "dimension_separator", "."), array);
}

static bool is_big_endian(extension bytes) {
    return same(plait_metadata_string(bytes.settings, "endian"), "big");
}

static plait_status read_transpose(const json_t *settings, plait_zarr_array *array) {
    int64_t order[2] = {0, 1};
    PLAIT_TRY(read_lengths(json_object_get(settings, "order"), array->dimensions, 0,
                           "transpose order", order));
    if (order[0] > 1 || order[1] != 1 - order[0])
        return invalid("transpose order");
    array->by_column ^= order[0] == 1;
    return PLAIT_OK;
}

/* Parses a version 3 list of codecs. "bytes" and "transpose" only set the byte order and the
 * layout; the others are handled as in version 2. */
static plait_status read_codecs(const json_t *list, plait_zarr_array *array) {
    if (json_array_size(list) == 0)
        return invalid("list of codecs");
    for (size_t i = 0; i < json_array_size(list); i++) {
        extension codec = read_extension(json_array_get(list, i));
        if (same(codec.name, "sharding_indexed"))
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its codec 'sharding_indexed' is supported "
                                                       "only once, with all others inside it");
        if (same(codec.name, "bytes"))
            array->element.big_endian = is_big_endian(codec);
        else if (same(codec.name, "transpose"))
            PLAIT_TRY(read_transpose(codec.settings, array));
        else
            PLAIT_TRY(read_shared_codec(codec, array));
    }
    /* With 'transpose', the order of the differences depends on the writer's layout in memory. */
    if (array->delta && array->by_column)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its codec 'delta' is not supported together with 'transpose'");
    return PLAIT_OK;
}

static plait_status read_index_codecs(const json_t *list, plait_zarr_shards *shards) {
    extension bytes = read_extension(json_array_get(list, 0));
    size_t count = json_array_size(list);
    if (!same(bytes.name, "bytes") || count > 2 ||
        (count == 2 && !same(read_extension(json_array_get(list, 1)).name, "crc32c")))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its index_codecs are supported only as 'bytes', and then 'crc32c'");
    shards->index_element = plait_element_number(PLAIT_UINT64);
    shards->index_element.big_endian = is_big_endian(bytes);
    return count == 2 ? plait_coding_add(&shards->index_coding, "crc32c", 0) : PLAIT_OK;
}

/* Parses the sharding codec. On entry `array->chunk` is the shape of a shard; it becomes that of an
 * inner chunk, and `shards.chunks` the number of those along each axis of a shard. */
static plait_status read_sharding(const json_t *settings, plait_zarr_array *array) {
    int64_t shard[2] = {array->chunk[0], array->chunk[1]}, *chunks = array->shards.chunks;
    PLAIT_TRY(read_lengths(json_object_get(settings, "chunk_shape"), array->dimensions, 1,
                           "inner chunk_shape", array->chunk));
    for (int axis = 0; axis < 2; axis++) {
        chunks[axis] = shard[axis] / array->chunk[axis];
        if (shard[axis] % array->chunk[axis] != 0)
            return invalid("inner chunk_shape");
    }
    if (chunks[0] > PLAIT_METADATA_BYTES / INDEX_ENTRY_BYTES / chunks[1])
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the index of a shard is beyond the limit of 64 MiB");
    array->shards.index_first = same(plait_metadata_string(settings, "index_location"), "start");
    PLAIT_TRY(read_index_codecs(json_object_get(settings, "index_codecs"), &array->shards));
    return read_codecs(json_object_get(settings, "codecs"), array);
}

static plait_status unsupported(const char *what, extension found) {
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its %s '%.40s' is not supported", what, found.name);
}

static plait_status parse_version_3(const json_t *json, plait_zarr_array *array) {
    PLAIT_TRY(read_type(json_object_get(json, "data_type"), false, array));
    const json_t *transformer = json_array_get(json_object_get(json, "storage_transformers"), 0);
    if (transformer)
        return unsupported("storage transformer", read_extension(transformer));
    extension grid = read_extension(json_object_get(json, "chunk_grid"));
    if (!same(grid.name, "regular"))
        return unsupported("chunk grid", grid);
    PLAIT_TRY(read_lengths(json_object_get(grid.settings, "chunk_shape"), array->dimensions, 1,
                           "chunk_shape", array->chunk));

    extension keys = read_extension(json_object_get(json, "chunk_key_encoding"));
    bool old = same(keys.name, "v2");
    if (!old && !same(keys.name, "default"))
        return unsupported("chunk key encoding", keys);
    PLAIT_TRY(read_separator(text_of(keys.settings, "separator", old ? "." : "/"), array));
    array->key_prefix = old ? "" : array->separator == '/' ? "c/" : "c.";

    const json_t *codecs = json_object_get(json, "codecs");
    extension first = read_extension(json_array_get(codecs, 0));
    if (json_array_size(codecs) == 1 && same(first.name, "sharding_indexed"))
        return read_sharding(first.settings, array);
    return read_codecs(codecs, array);
}

plait_status plait_zarr_array_parse(const json_t *json, plait_zarr_array *array) {
    json_int_t version = json_integer_value(json_object_get(json, "zarr_format"));
    if (version != 2 && version != 3)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its zarr_format is not 2 or 3");
    PLAIT_TRY(read_shape(json_object_get(json, "shape"), array));
    PLAIT_TRY(version == 2 ? parse_version_2(json, array) : parse_version_3(json, array));
    return read_fill(json_object_get(json, "fill_value"), array);
}
