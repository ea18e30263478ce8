/* The names in an HDF5 file, and its short datasets and attributes. */
#include "base/error.h"
#include "base/memory.h"
#include "formats/array/element.h"
#include "formats/metadata.h"
#include "formats/nwb/library.h"

#include <string.h>

enum {
    NAME_BYTES = 1024
};

typedef struct search {
    const char *member;
    json_t *names;
    plait_status status;
} search;

/* A callback for HDF5's walk over links: for each link named `job->member`, it appends the path of
 * the parent group. A nonzero result stops the walk, with the error in `job->status`. */
static herr_t take_parent(hid_t root, const char *name, const H5L_info_t *link, void *context) {
    (void)root, (void)link;
    search *job = context;
    int depth = 0;
    for (const char *at = name; *at; at++)
        depth += *at == '/';
    const char *slash = strrchr(name, '/');
    if (depth >= PLAIT_METADATA_DEPTH)
        job->status = PLAIT_FAIL(PLAIT_ERROR_DATA, "it is nested deeper than the limit of %d",
                                 PLAIT_METADATA_DEPTH);
    else if (slash && strcmp(slash + 1, job->member) == 0)
        job->status =
            plait_list_append(job->names, json_stringn_nocheck(name, (size_t)(slash - name)));
    return job->status != PLAIT_OK;
}

plait_status plait_hdf5_find_parents(const plait_hdf5 *file, const char *member, json_t *names) {
    PLAIT_TRY(plait_hdf5_enter());
    search job = {.member = member, .names = names};
    herr_t result = plait_h5.H5Lvisit(file->file, H5_INDEX_NAME, H5_ITER_INC, take_parent, &job);
    return plait_hdf5_leave(result < 0 ? plait_hdf5_fail("/") : job.status);
}

/* A dataset or an attribute, and the values that were read from it. */
typedef struct source {
    const plait_hdf5 *file;
    const char *name;
    hid_t id, type;
    bool attribute;
    int64_t count;
    char *values;
} source;

static plait_status read_values(source *from, hid_t type, size_t size) {
    if (size == 0 || size > PLAIT_METADATA_BYTES)
        return plait_hdf5_fail(from->name);
    PLAIT_TRY(plait_list_check_size((plait_element){.bytes = (int64_t)size}, from->count, 1));
    from->values = plait_allocate((size_t)from->count, size);
    if (!from->values)
        return PLAIT_ERROR_MEMORY;
    herr_t result = from->attribute ? plait_h5.H5Aread(from->id, type, from->values)
                                    : plait_h5.H5Dread(from->id, type, H5S_ALL, H5S_ALL,
                                                       H5P_DEFAULT, from->values);
    return result < 0 ? plait_hdf5_fail(from->name) : PLAIT_OK;
}

static plait_status read_elements(source *from, hid_t type, plait_element element, json_t *list) {
    PLAIT_TRY(read_values(from, type, (size_t)element.bytes));
    return plait_list_append_stored(list, element, from->values, from->count);
}

static plait_status read_strings(source *from, json_t *list) {
    PLAIT_TRY(read_values(from, from->type, sizeof(char *)));
    plait_status status = PLAIT_OK;
    for (int64_t i = 0; i < from->count; i++) {
        char *string = ((char **)(void *)from->values)[i];
        if (status == PLAIT_OK)
            status = plait_list_append(list, json_string_nocheck(string ? string : ""));
        plait_h5.H5free_memory(string);
    }
    return status;
}

static plait_status read_reference(source *from, json_t *list) {
    PLAIT_TRY(read_values(from, *plait_h5.H5T_STD_REF_OBJ_g, sizeof(hobj_ref_t)));
    char name[NAME_BYTES] = "";
    if (from->count != 1 ||
        plait_h5.H5Rget_name(from->file->file, H5R_OBJECT, from->values, name, sizeof name) <= 0)
        return plait_hdf5_fail(from->name);
    return plait_list_append(list, json_string_nocheck(name));
}

/* Appends all the values of a dataset or attribute to a JSON list, according to their HDF5 class.
 * HDF5 converts numbers of any width to int64 or float64. */
static plait_status read_list(source *from, json_t *list) {
    from->type = plait_hdf5_hold(from->attribute ? plait_h5.H5Aget_type(from->id)
                                                 : plait_h5.H5Dget_type(from->id));
    hid_t space = plait_hdf5_hold(from->attribute ? plait_h5.H5Aget_space(from->id)
                                                  : plait_h5.H5Dget_space(from->id));
    from->count = plait_h5.H5Sget_simple_extent_npoints(space);
    if (from->type < 0 || from->count < 0)
        return plait_hdf5_fail(from->name);
    H5T_class_t kind = plait_h5.H5Tget_class(from->type);
    if (kind == H5T_INTEGER)
        return read_elements(from, *plait_h5.H5T_STD_I64LE_g, plait_element_number(PLAIT_INT64),
                             list);
    if (kind == H5T_FLOAT)
        return read_elements(from, *plait_h5.H5T_IEEE_F64LE_g, plait_element_number(PLAIT_FLOAT64),
                             list);
    if (kind == H5T_REFERENCE)
        return read_reference(from, list);
    if (kind != H5T_STRING)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has neither numbers nor text", from->name);
    if (plait_h5.H5Tis_variable_str(from->type) > 0)
        return read_strings(from, list);
    plait_element text = {PLAIT_ELEMENT_UTF8, .bytes = (int64_t)plait_h5.H5Tget_size(from->type)};
    return read_elements(from, from->type, text, list);
}

static plait_status load_list(source *from, const char *attribute, json_t **list) {
    htri_t exists = plait_h5.H5Lexists(from->file->file, from->name, from->file->links);
    if (exists > 0)
        PLAIT_TRY(plait_hdf5_find(from->file, from->name, &from->id));
    if (exists > 0 && attribute)
        exists = plait_h5.H5Aexists(from->id, attribute);
    if (exists <= 0)
        return exists < 0 ? plait_hdf5_fail(from->name) : PLAIT_OK;
    if (attribute)
        from->id = plait_hdf5_hold(plait_h5.H5Aopen(from->id, attribute, H5P_DEFAULT));
    *list = json_array();
    return read_list(from, *list);
}

plait_status plait_hdf5_load_list(const plait_hdf5 *file, const char *name, const char *attribute,
                                  json_t **list) {
    *list = NULL;
    PLAIT_TRY(plait_hdf5_enter());
    source from = {.file = file, .name = name, .attribute = attribute != NULL};
    plait_status status = load_list(&from, attribute, list);
    plait_free(from.values);
    return plait_hdf5_leave(status);
}
