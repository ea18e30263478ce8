#include "formats/nwb/driver.h"

#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"

#include <string.h>

typedef struct open_file {
    H5FD_t base; /* HDF5's own part, which comes first */
    plait_hdf5_sink *sink;
    haddr_t allocated; /* the end of the addresses that are in use */
} open_file;

static H5FD_t *open_sink(const char *name, unsigned flags, hid_t access, haddr_t limit) {
    (void)name, (void)flags, (void)limit;
    plait_hdf5_sink *const *sink = plait_h5.H5Pget_driver_info(access);
    open_file *self = sink ? plait_allocate(1, sizeof *self) : NULL;
    if (!self) {
        if (sink)
            plait_error_keep(&(*sink)->failure, PLAIT_ERROR_MEMORY);
        return NULL;
    }
    self->sink = *sink;
    return &self->base;
}

static herr_t close_sink(H5FD_t *file) {
    plait_free(file);
    return 0;
}

static herr_t list_features(const H5FD_t *file, unsigned long *features) {
    (void)file;
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_AGGREGATE_SMALLDATA;
    return 0;
}

static haddr_t get_allocated(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return ((const open_file *)file)->allocated;
}

static herr_t set_allocated(H5FD_t *file, H5FD_mem_t kind, haddr_t end) {
    (void)kind;
    ((open_file *)file)->allocated = end;
    return 0;
}

static haddr_t get_size(const H5FD_t *file, H5FD_mem_t kind) {
    (void)kind;
    return (haddr_t)((const open_file *)file)->sink->bytes;
}

/* HDF5 reads back only the metadata that has left its cache. Beyond the end, it expects zeros. */
static herr_t read_bytes(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                         size_t count, void *bytes) {
    (void)kind, (void)transfer;
    plait_hdf5_sink *sink = ((open_file *)file)->sink;
    int64_t present = plait_clamp(sink->bytes - (int64_t)address, 0, (int64_t)count);
    memset(bytes, 0, count);
    if (present == 0)
        return 0;
    plait_file *saved = NULL;
    plait_status status = plait_file_open(plait_draft_temporary(sink->draft), &saved);
    if (status == PLAIT_OK)
        status = plait_file_read(saved, (int64_t)address, bytes, (size_t)present);
    plait_file_close(saved);
    plait_error_keep(&sink->failure, status);
    return 0;
}

static herr_t write_bytes(H5FD_t *file, H5FD_mem_t kind, hid_t transfer, haddr_t address,
                          size_t count, const void *bytes) {
    (void)kind, (void)transfer;
    plait_hdf5_sink *sink = ((open_file *)file)->sink;
    if (!sink->failure.status)
        plait_error_keep(&sink->failure,
                         plait_draft_write(sink->draft, (int64_t)address, bytes, count));
    if (!sink->failure.status)
        sink->bytes = plait_max(sink->bytes, (int64_t)(address + count));
    return 0;
}

/* A file that is shorter than its allocated addresses counts as truncated. */
static herr_t extend(H5FD_t *file, hid_t transfer, hbool_t closing) {
    (void)closing;
    const open_file *self = (const open_file *)file;
    return self->allocated > (haddr_t)self->sink->bytes
               ? write_bytes(file, H5FD_MEM_DEFAULT, transfer, self->allocated - 1, 1, "")
               : 0;
}

static const H5FD_class_t driver = {
#ifdef H5FD_CLASS_VERSION
    .version = H5FD_CLASS_VERSION,
    .value = 511, /* of those that are free for private use */
#endif
    .name = "plait",
    .maxaddr = INT64_MAX,
    .fc_degree = H5F_CLOSE_STRONG, /* closing the file closes its datasets */
    .fapl_size = sizeof(plait_hdf5_sink *),
    .open = open_sink,
    .close = close_sink,
    .query = list_features,
    .get_eoa = get_allocated,
    .set_eoa = set_allocated,
    .get_eof = get_size,
    .read = read_bytes,
    .write = write_bytes,
    .truncate = extend,
    .fl_map = H5FD_FLMAP_DICHOTOMY,
};

/* The driver stays registered: HDF5 still uses it after a closing file has let go of it. */
herr_t plait_hdf5_use_sink(hid_t access, plait_hdf5_sink *sink) {
    static hid_t registered; /* only the thread that has entered touches it */
    if (registered <= 0)
        registered = plait_h5.H5FDregister(&driver);
    return plait_h5.H5Pset_driver(access, registered, (const void *)&sink);
}
