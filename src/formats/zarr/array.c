/* Finding the metadata of groups and arrays. */
#include "formats/zarr/array.h"

#include "base/error.h"
#include "base/memory.h"
#include "formats/array/folder.h"
#include "formats/metadata.h"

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
    return plait_metadata_blame(status, path);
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
