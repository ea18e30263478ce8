/* A bare Zarr array as a recording. A group is searched as any folder is. */
#include "formats/format.h"

#include "base/memory.h"
#include "formats/array/storage.h"
#include "formats/zarr/array.h"

static plait_status detect(const char *path, plait_catalog *catalog) {
    plait_zarr_node node = PLAIT_ZARR_NOTHING;
    json_t *attributes = NULL;
    plait_status status = plait_zarr_inspect(path, &node, &attributes);
    if (json_object_get(attributes, "nwb_version"))
        status = PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                            "'%s' is NWB in Zarr, which is not supported: export it as HDF5, or "
                            "name a series' bare array, such as acquisition/NAME/data",
                            path);
    json_decref(attributes);
    if (status != PLAIT_OK || node != PLAIT_ZARR_ARRAY)
        return status;
    return plait_catalog_add(catalog, (plait_location){.samples = path});
}

static plait_status find_rate(const char *path, plait_fraction *rate) {
    plait_zarr_node node = PLAIT_ZARR_NOTHING;
    json_t *attributes = NULL;
    plait_status status = plait_zarr_inspect(path, &node, &attributes);
    const json_t *hertz = json_object_get(attributes, "sampling_frequency");
    if (json_is_number(hertz))
        status =
            plait_metadata_wrap_error(plait_metadata_rate(json_number_value(hertz), rate), path);
    json_decref(attributes);
    return status;
}

static plait_status describe(const char *path, const plait_open_options *options,
                             plait_zarr_array *array, plait_description **description,
                             bool *transposed) {
    PLAIT_TRY(plait_zarr_array_load(path, NULL, array));
    plait_bare_array bare = {.path = path,
                             .format = "zarr",
                             .element = array->element,
                             .dimensions = array->dimensions,
                             .shape = {array->shape[0], array->shape[1]}};
    PLAIT_TRY(find_rate(path, &bare.rate));
    return plait_bare_describe(&bare, options, description, transposed);
}

static plait_status open_array(const plait_location *location, const plait_open_options *options,
                               plait_recording **recording) {
    plait_zarr_array *array = plait_allocate(1, sizeof *array);
    if (!array)
        return PLAIT_ERROR_MEMORY;
    plait_description *description = NULL;
    bool transposed = false;
    plait_status status = describe(location->samples, options, array, &description, &transposed);
    if (status == PLAIT_OK)
        status = plait_zarr_open_arrays(array, 1, transposed, description, options, recording);
    else
        plait_zarr_free_arrays(array, 1);
    plait_description_release(description);
    return status;
}

const plait_format plait_zarr_format = {
    .detect = detect,
    .describes = PLAIT_DESCRIBES_SHAPE,
    .open = open_array,
};
