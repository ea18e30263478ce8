#include "formats/nwb/nwb.h"

#include "base/file.h"
#include "base/path.h"
#include "formats/array/element.h"
#include "formats/nwb/write.h"

static const char *const extensions[] = {".nwb", NULL};

static plait_status detect(const char *path, plait_catalog *catalog) {
    if (!plait_catalog_matches(catalog, path, extensions) ||
        plait_path_inspect(path).kind == PLAIT_PATH_FOLDER)
        return PLAIT_OK;
    /* Open it here first: our errors are clearer than HDF5's, and HDF5 would block on a pipe. */
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    plait_file_close(file);
#ifdef PLAIT_HAVE_HDF5
    return plait_nwb_list(path, catalog);
#else
    (void)catalog;
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "'%s' is an NWB file, but this Plait was built without HDF5: install that "
                      "(Debian: libhdf5-dev) and build again",
                      path);
#endif
}

#ifndef PLAIT_WRITES_NWB
static plait_status refuse_to_write(plait_output *output) {
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                      "cannot write '%s': this Plait was built without HDF5 or libdeflate: install "
                      "those (Debian: libhdf5-dev libdeflate-dev) and build again",
                      output->path);
}
#endif

const plait_format plait_nwb_format = {
    .detect = detect,
    .signatures = (const char *const[]){"\x89HDF\r\n\x1A\n", NULL},
    .describes = PLAIT_DESCRIBES_ALL,
#ifdef PLAIT_HAVE_HDF5
    .open = plait_nwb_open,
#endif
    .extensions = extensions,
#ifdef PLAIT_WRITES_NWB
    .encoder = {.start = plait_nwb_start,
                .write = plait_nwb_write,
                .finish = plait_nwb_finish,
                .release = plait_nwb_release,
                .thread_bytes = plait_nwb_thread_bytes,
                .states = plait_element_states,
                .choose_dtype = plait_nwb_choose_dtype,
                .holds_gaps = true},
#else
    .encoder = {.start = refuse_to_write},
#endif
};
