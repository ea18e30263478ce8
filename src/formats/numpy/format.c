/* A .npy file as a recording. */
#include "formats/format.h"

#include "formats/array/storage.h"
#include "formats/numpy/npy.h"
#include "formats/raw.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>

static const char *const extensions[] = {".npy", NULL};

static plait_status detect(const char *path, plait_catalog *catalog) {
    return plait_catalog_matches(catalog, path, extensions) ? plait_catalog_add_bare(catalog, path)
                                                            : PLAIT_OK;
}

/* Counts whole rows beyond the header's shape too: a writer that appends rows updates the shape
 * only when it closes the file. */
static void take_spare_rows(plait_npy *npy, const char *path, plait_observer observer) {
    bool appended = !npy->by_column && !npy->followed && npy->shape[1] > 0;
    int64_t rows = appended ? npy->spare_bytes / npy->element.bytes / npy->shape[1] : 0;
    npy->shape[0] += rows;
    if (npy->spare_bytes > 0)
        plait_observer_warn(observer,
                            "'%s' is %" PRId64 " bytes longer than its header says: %" PRId64
                            " rows are read",
                            path, npy->spare_bytes, npy->shape[0]);
}

/* Opens a .npy as a flat file of samples. They are channel-major if the array is in Fortran order
 * or has time as its second axis, but not if both hold. */
static plait_status open_npy(const plait_location *location, const plait_open_options *options,
                             plait_recording **recording) {
    const char *path = location->samples;
    plait_npy npy;
    PLAIT_TRY(plait_npy_load_header(path, &npy));
    take_spare_rows(&npy, path, options->observer);
    plait_bare_array array = {.path = path,
                              .format = "npy",
                              .element = npy.element,
                              .dimensions = npy.dimensions,
                              .shape = {npy.shape[0], npy.shape[1]}};
    plait_description *description = NULL;
    bool transposed = false;
    plait_status status = plait_bare_describe(&array, options, &description, &transposed);
    plait_layout layout = npy.by_column != transposed ? PLAIT_CHANNEL_MAJOR : PLAIT_TIME_MAJOR;
    if (status == PLAIT_OK)
        status = plait_flat_open((plait_flat_file){.path = path,
                                                   .element = npy.element,
                                                   .header_bytes = npy.header_bytes,
                                                   .layout = layout},
                                 description, recording);
    plait_description_release(description);
    return status;
}

static plait_status start(plait_output *output) {
    PLAIT_TRY(plait_element_check_output(output->description->dtype, output->path));
    plait_observer_warn(
        output->options.observer,
        "a .npy file cannot hold the rate, gaps, or the gains, names and positions of "
        "channels: only its record keeps them");
    output->bytes = PLAIT_NPY_HEADER_BYTES;
    return plait_description_set_source(output->description, "npy", NULL);
}

static plait_status finish(plait_output *output) {
    const plait_description *description = output->description;
    plait_text header = {0};
    plait_npy_format_header(plait_element_number(description->dtype), description->frames,
                            description->channels, &header);
    plait_status status = plait_text_status(&header);
    if (status == PLAIT_OK)
        status = plait_draft_write(output->draft, 0, header.data, header.length);
    plait_text_release(&header);
    return status;
}

const plait_format plait_npy_format = {
    .detect = detect,
    .signatures = (const char *const[]){"\x93NUMPY", NULL},
    .describes = PLAIT_DESCRIBES_SHAPE,
    .open = open_npy,
    .extensions = extensions,
    .encoder = {.start = start,
                .write = plait_raw_write,
                .finish = finish,
                .states = plait_element_states},
};
