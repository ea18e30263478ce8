/* Short arrays, read whole. */
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/element.h"
#include "formats/metadata.h"
#include "formats/zarr/array.h"

#include <string.h>

enum {
    STRING_ROOM = 1000 /* bytes, on average */
};

typedef struct list_reader {
    plait_zarr_array array;
    json_t *list;
    char *chunk;
    size_t room;
} list_reader;

/* Each string follows its length, in four bytes. A chunk that is absent has only empty ones. */
static plait_status next_string(const char *chunk, size_t bytes, size_t *at,
                                plait_element *element) {
    uint32_t length = 0;
    if (bytes > 0 && *at + sizeof length <= bytes)
        memcpy(&length, chunk + *at, sizeof length);
    *at = bytes > 0 ? *at + sizeof length : 0;
    element->bytes = length;
    return *at + length <= bytes ? PLAIT_OK
                                 : PLAIT_FAIL(PLAIT_ERROR_DATA, "its strings are cut short");
}

/* Converts the decoded chunk at `index` to items of the row-major JSON list, skipping the padding
 * beyond the array's edges. Strings of variable length are walked one after another. */
static plait_status take_chunk(list_reader *self, const int64_t index[2], size_t bytes) {
    const plait_zarr_array *array = &self->array;
    const int64_t *chunk = array->chunk;
    plait_element element = array->element;
    element.big_endian &= element.kind != PLAIT_ELEMENT_NUMBER; /* those are swapped already */
    size_t at = array->strings ? sizeof(uint32_t) : 0;          /* past their count */
    for (int64_t i = 0; i < chunk[0] * chunk[1]; i++, at += (size_t)element.bytes) {
        if (array->strings)
            PLAIT_TRY(next_string(self->chunk, bytes, &at, &element));
        int64_t row = index[0] * chunk[0] + (array->by_column ? i % chunk[0] : i / chunk[1]);
        int64_t column = index[1] * chunk[1] + (array->by_column ? i / chunk[0] : i % chunk[1]);
        if (row < array->shape[0] && column < array->shape[1] &&
            json_array_set_new(self->list, (size_t)(row * array->shape[1] + column),
                               plait_element_to_json(element, self->chunk + at)) != 0)
            return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for a list");
    }
    return PLAIT_OK;
}

/* Checks the size limits and allocates. The limits include the chunks' padding, which is
 * decoded. */
static plait_status prepare(list_reader *self, int64_t counts[2]) {
    const plait_zarr_array *array = &self->array;
    plait_element element = array->element;
    PLAIT_TRY(plait_list_check_size(element, array->shape[0], array->shape[1]));
    PLAIT_TRY(plait_list_check_size(element, array->chunk[0], array->chunk[1]));
    if (array->shape[0] == 0 || array->shape[1] == 0)
        return PLAIT_OK;
    element.bytes = array->strings ? STRING_ROOM : element.bytes;
    for (int axis = 0; axis < 2; axis++)
        counts[axis] = plait_divide_up(array->shape[axis], array->chunk[axis]);
    PLAIT_TRY(
        plait_list_check_size(element, counts[0] * array->chunk[0], counts[1] * array->chunk[1]));
    for (int64_t i = 0; i < array->shape[0] * array->shape[1]; i++)
        PLAIT_TRY(plait_list_append(self->list, json_null()));
    self->room = (size_t)(array->chunk[0] * array->chunk[1] * element.bytes);
    self->chunk = plait_allocate(self->room, 1);
    return self->chunk ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status read_all(list_reader *self) {
    const char *path = self->array.path.data;
    int64_t counts[2] = {0, 0};
    PLAIT_TRY(plait_metadata_wrap_error(prepare(self, counts), path));
    for (int64_t i = 0; i < counts[0] * counts[1]; i++) {
        int64_t index[2] = {i / counts[1], i % counts[1]};
        size_t bytes = self->room;
        PLAIT_TRY(plait_zarr_read_chunk(&self->array, index, self->chunk, &bytes));
        PLAIT_TRY(plait_metadata_wrap_error(take_chunk(self, index, bytes), path));
    }
    return PLAIT_OK;
}

plait_status plait_zarr_load_list(const char *folder, const char *name, json_t **list) {
    list_reader self = {.list = *list = json_array()};
    plait_status status = plait_zarr_array_load(folder, name, &self.array);
    if (status == PLAIT_OK)
        status = read_all(&self);
    plait_zarr_array_release(&self.array);
    plait_free(self.chunk);
    return status;
}
