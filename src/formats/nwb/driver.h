/* A file driver through which HDF5 writes to a draft. It keeps failures to itself: HDF5 cannot
 * close a file that it failed to write, and then crashes when the program exits. */
#ifndef PLAIT_FORMATS_NWB_DRIVER_H
#define PLAIT_FORMATS_NWB_DRIVER_H

#include "base/draft.h"
#include "base/error.h"
#include "formats/nwb/library.h"

typedef struct plait_hdf5_sink {
    plait_draft *draft;  /* empty at first */
    int64_t bytes;       /* that it has */
    plait_error failure; /* the first; nothing is written after it */
} plait_hdf5_sink;

/* For the thread that has entered: makes a list of file access properties use the driver. The sink
 * must outlive the file. The result is negative if HDF5 fails. */
herr_t plait_hdf5_use_sink(hid_t access, plait_hdf5_sink *sink);

#endif
