#include "formats/nwb/nwb.h"

#include "base/file.h"
#include "base/path.h"

static plait_status detect(const char *path, plait_catalog *catalog) {
    if (!plait_catalog_matches(catalog, path, (const char *const[]){".nwb", NULL}) ||
        plait_path_inspect(path).kind == PLAIT_PATH_FOLDER)
        return PLAIT_OK;
    /* This says better than HDF5 what is wrong with a path, and does not wait on a pipe. */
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

const plait_format plait_nwb_format = {
    .detect = detect,
    .signatures = (const char *const[]){"\x89HDF\r\n\x1A\n", NULL},
    .says = PLAIT_SAYS_ALL,
#ifdef PLAIT_HAVE_HDF5
    .open = plait_nwb_open,
#endif
};
