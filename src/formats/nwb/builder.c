#include "formats/nwb/builder.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/nwb/driver.h"
#include "recording/json.h"

#include <math.h>

enum {
    TRUNCATE = 2 /* HDF5's macro for this calls the library */
};

struct plait_builder {
    const char *path;
    hid_t file, text; /* the second is the type of strings */
    plait_hdf5_sink sink;
    plait_error failure;
};

static plait_status check(const plait_builder *self, int64_t result) {
    PLAIT_TRY(plait_error_raise(&self->sink.failure));
    if (result >= 0)
        return PLAIT_OK;
    plait_hdf5_fail("/");
    return PLAIT_FAIL(PLAIT_ERROR_IO, "cannot write '%s': %s", self->path, plait_last_error());
}

/* Whether HDF5 may be called. If so, `leave` must follow. */
static bool enter(plait_builder *self) {
    if (!self->failure.status)
        plait_error_keep(&self->failure, plait_hdf5_enter());
    return !self->failure.status;
}

static void leave(plait_builder *self, plait_status status) {
    plait_error_keep(&self->failure, plait_hdf5_leave(status));
}

/* Properties for a new object, without the times of day that HDF5 would store. */
static hid_t make_properties(hid_t kind) {
    hid_t properties = plait_hdf5_hold(plait_h5.H5Pcreate(kind));
    return plait_h5.H5Pset_obj_track_times(properties, false) < 0 ? H5I_INVALID_HID : properties;
}

static plait_status create_file(plait_builder *self) {
    self->text = plait_h5.H5Tcopy(*plait_h5.H5T_C_S1_g);
    PLAIT_TRY(check(self, plait_h5.H5Tset_size(self->text, H5T_VARIABLE)));
    PLAIT_TRY(check(self, plait_h5.H5Tset_cset(self->text, H5T_CSET_UTF8)));
    hid_t access = plait_hdf5_hold(plait_h5.H5Pcreate(*plait_h5.H5P_CLS_FILE_ACCESS_ID_g));
    PLAIT_TRY(check(self, plait_hdf5_use_sink(access, &self->sink)));
    self->file = plait_h5.H5Fcreate(self->path, TRUNCATE,
                                    make_properties(*plait_h5.H5P_CLS_FILE_CREATE_ID_g), access);
    return check(self, self->file);
}

plait_status plait_builder_create(plait_draft *draft, const char *path, plait_builder **builder) {
    plait_builder *self = *builder = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->path = path;
    self->sink.draft = draft;
    if (enter(self))
        leave(self, create_file(self));
    return plait_builder_status(self);
}

plait_status plait_builder_status(const plait_builder *builder) {
    return plait_error_raise(&builder->failure);
}

plait_status plait_builder_finish(plait_builder *builder, int64_t *bytes) {
    if (enter(builder)) {
        plait_status status = check(builder, plait_h5.H5Fclose(builder->file));
        builder->file = 0;
        *bytes = builder->sink.bytes;
        leave(builder, status);
    }
    return plait_builder_status(builder);
}

/* Closing an unfinished file writes nothing more, and leaves the caller's latest error as it is. */
void plait_builder_release(plait_builder *builder) {
    if (builder && builder->text > 0 && plait_hdf5_enter() == PLAIT_OK) {
        builder->sink.failure.status = PLAIT_ERROR_CANCELLED;
        plait_hdf5_hold(builder->text);
        if (builder->file > 0)
            plait_h5.H5Fclose(builder->file);
        plait_hdf5_leave(PLAIT_OK);
    }
    plait_free(builder);
}

/* A JSON value as HDF5 takes it. */
typedef struct values {
    hid_t type, space;
    union cell {
        const char *string;
        int64_t integer;
        double real;
        hobj_ref_t reference;
    } * cells;
} values;

_Static_assert(sizeof(const char *) == sizeof(union cell) &&
                   sizeof(hobj_ref_t) == sizeof(union cell),
               "cells must make an array of each of their types");

/* Converts a JSON scalar to an HDF5 value and its type. An object {"path": ...} becomes a reference
 * to that HDF5 object, and null becomes NaN. Strings are borrowed from `item`. */
static plait_status convert_cell(const plait_builder *self, const json_t *item, union cell *cell,
                                 hid_t *type) {
    if (json_is_string(item)) {
        *type = self->text;
        cell->string = json_string_value(item);
    } else if (json_is_integer(item)) {
        *type = *plait_h5.H5T_STD_I64LE_g;
        cell->integer = json_integer_value(item);
    } else if (json_is_object(item)) {
        *type = *plait_h5.H5T_STD_REF_OBJ_g;
        const char *target = json_string_value(json_object_get(item, "path"));
        return check(self,
                     plait_h5.H5Rcreate(&cell->reference, self->file, target, H5R_OBJECT, -1));
    } else {
        *type = *plait_h5.H5T_IEEE_F64LE_g;
        cell->real = json_is_real(item) ? json_real_value(item) : NAN;
    }
    return PLAIT_OK;
}

/* Converts a JSON scalar or list to HDF5 values and their dataspace. A list's items must share one
 * type, since the last one's is used; an empty list is text. NULL means that memory ran out. */
static plait_status convert(const plait_builder *self, const json_t *value, values *made) {
    if (!value)
        return PLAIT_JSON_OUT_OF_MEMORY;
    bool is_list = json_is_array(value);
    hsize_t count = is_list ? json_array_size(value) : 1;
    made->type = self->text;
    made->cells = plait_allocate((size_t)count + 1, sizeof *made->cells);
    if (!made->cells)
        return PLAIT_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++)
        PLAIT_TRY(convert_cell(self, is_list ? json_array_get(value, i) : value, &made->cells[i],
                               &made->type));
    made->space = plait_h5.H5Screate_simple(is_list, &count, NULL);
    return check(self, made->space);
}

static void release_values(values *made) {
    if (made->space > 0)
        plait_h5.H5Idec_ref(made->space);
    plait_free(made->cells);
}

static plait_status write_attribute(const plait_builder *self, hid_t object, const char *name,
                                    const values *made) {
    hid_t attribute =
        plait_h5.H5Acreate2(object, name, made->type, made->space, H5P_DEFAULT, H5P_DEFAULT);
    PLAIT_TRY(check(self, attribute));
    plait_status status = check(self, plait_h5.H5Awrite(attribute, made->type, made->cells));
    plait_h5.H5Idec_ref(attribute);
    return status;
}

static plait_status write_attributes(const plait_builder *self, hid_t object, json_t *attributes) {
    PLAIT_TRY(check(self, object));
    if (!attributes)
        return PLAIT_JSON_OUT_OF_MEMORY;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(attributes, name, value) {
        values made = {0};
        plait_status status = convert(self, value, &made);
        if (status == PLAIT_OK)
            status = write_attribute(self, object, name, &made);
        release_values(&made);
        PLAIT_TRY(status);
    }
    return PLAIT_OK;
}

static hid_t hold_object(const plait_builder *self, const char *name) {
    return plait_hdf5_hold(plait_h5.H5Oopen(self->file, name, H5P_DEFAULT));
}

void plait_builder_add_group(plait_builder *builder, const char *name, json_t *attributes) {
    if (enter(builder)) {
        hid_t properties = make_properties(*plait_h5.H5P_CLS_GROUP_CREATE_ID_g);
        hid_t group = plait_hdf5_hold(
            plait_h5.H5Gcreate2(builder->file, name, H5P_DEFAULT, properties, H5P_DEFAULT));
        leave(builder, write_attributes(builder, group, attributes));
    }
    json_decref(attributes);
}

void plait_builder_add_attributes(plait_builder *builder, const char *name, json_t *attributes) {
    if (enter(builder))
        leave(builder, write_attributes(builder, hold_object(builder, name), attributes));
    json_decref(attributes);
}

void plait_builder_add_link(plait_builder *builder, const char *parent, const char *name,
                            const char *target) {
    if (enter(builder))
        leave(builder, check(builder, plait_h5.H5Lcreate_soft(target, hold_object(builder, parent),
                                                              name, H5P_DEFAULT, H5P_DEFAULT)));
}

static plait_status write_dataset(const plait_builder *self, const char *parent, const char *name,
                                  const values *made, json_t *attributes) {
    hid_t dataset = plait_hdf5_hold(
        plait_h5.H5Dcreate2(hold_object(self, parent), name, made->type, made->space, H5P_DEFAULT,
                            make_properties(*plait_h5.H5P_CLS_DATASET_CREATE_ID_g), H5P_DEFAULT));
    PLAIT_TRY(write_attributes(self, dataset, attributes));
    return check(
        self, plait_h5.H5Dwrite(dataset, made->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, made->cells));
}

void plait_builder_add_dataset(plait_builder *builder, const char *parent, const char *name,
                               json_t *value, json_t *attributes) {
    if (enter(builder)) {
        values made = {0};
        plait_status status = convert(builder, value, &made);
        if (status == PLAIT_OK)
            status = write_dataset(builder, parent, name, &made, attributes);
        release_values(&made);
        leave(builder, status);
    }
    json_decref(value);
    json_decref(attributes);
}

static hid_t find_type(plait_dtype dtype) {
    const hid_t *const types[] = {
        [PLAIT_INT8] = plait_h5.H5T_STD_I8LE_g,      [PLAIT_UINT8] = plait_h5.H5T_STD_U8LE_g,
        [PLAIT_INT16] = plait_h5.H5T_STD_I16LE_g,    [PLAIT_UINT16] = plait_h5.H5T_STD_U16LE_g,
        [PLAIT_INT32] = plait_h5.H5T_STD_I32LE_g,    [PLAIT_UINT32] = plait_h5.H5T_STD_U32LE_g,
        [PLAIT_INT64] = plait_h5.H5T_STD_I64LE_g,    [PLAIT_UINT64] = plait_h5.H5T_STD_U64LE_g,
        [PLAIT_FLOAT32] = plait_h5.H5T_IEEE_F32LE_g, [PLAIT_FLOAT64] = plait_h5.H5T_IEEE_F64LE_g};
    return *types[dtype];
}

/* The dataset stays open until the file is closed. */
static plait_status create_array(const plait_builder *self, hid_t parent, const char *name,
                                 plait_builder_array *array) {
    int axes = array->columns > 0 ? 2 : 1;
    hsize_t shape[] = {0, (hsize_t)array->columns}, most[] = {H5S_UNLIMITED, shape[1]};
    hsize_t chunk[] = {(hsize_t)array->chunk_rows, (hsize_t)array->chunk_columns};
    hid_t space = plait_hdf5_hold(plait_h5.H5Screate_simple(axes, shape, most));
    hid_t properties = make_properties(*plait_h5.H5P_CLS_DATASET_CREATE_ID_g);
    PLAIT_TRY(check(self, plait_h5.H5Pset_chunk(properties, axes, chunk)));
    PLAIT_TRY(check(self, plait_h5.H5Pset_shuffle(properties)));
    PLAIT_TRY(check(self, plait_h5.H5Pset_deflate(properties, (unsigned)array->level)));
    array->id = plait_h5.H5Dcreate2(parent, name, find_type(array->dtype), space, H5P_DEFAULT,
                                    properties, H5P_DEFAULT);
    return check(self, array->id);
}

void plait_builder_add_array(plait_builder *builder, const char *parent, const char *name,
                             plait_builder_array *array, json_t *attributes) {
    if (enter(builder)) {
        plait_status status = create_array(builder, hold_object(builder, parent), name, array);
        leave(builder,
              status == PLAIT_OK ? write_attributes(builder, array->id, attributes) : status);
    }
    json_decref(attributes);
}

void plait_builder_add_chunk(plait_builder *builder, const plait_builder_array *array,
                             plait_builder_chunk chunk) {
    if (!enter(builder))
        return;
    hsize_t shape[] = {(hsize_t)(chunk.row + chunk.rows), (hsize_t)array->columns};
    hsize_t corner[] = {(hsize_t)chunk.row, (hsize_t)chunk.column};
    plait_status status = check(builder, plait_h5.H5Dset_extent(array->id, shape));
    if (status == PLAIT_OK)
        status = check(builder, plait_h5.H5Dwrite_chunk(array->id, H5P_DEFAULT, 0, corner,
                                                        chunk.count, chunk.bytes));
    leave(builder, status);
}
