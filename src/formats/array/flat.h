/* Reading an array that is stored uncompressed in one file, in either byte order. */
#ifndef PLAIT_FORMATS_ARRAY_FLAT_H
#define PLAIT_FORMATS_ARRAY_FLAT_H

#include "formats/array/element.h"

#include <plait/recording.h>

typedef struct plait_flat_file {
    const char *path;
    plait_element element;
    int64_t header_bytes;
    plait_layout layout;
} plait_flat_file;

/* Opens the file as a recording. It must hold all of the description's frames. */
plait_status plait_flat_open(plait_flat_file file, const plait_description *description,
                             plait_recording **recording);

#endif
