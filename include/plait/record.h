/* Checking an output against its record, OUT.plait.json. */
#ifndef PLAIT_RECORD_H
#define PLAIT_RECORD_H

#include <plait/observer.h>
#include <plait/status.h>

typedef struct plait_verify_options {
    size_t size;
    int threads; /* that decompress; 0: one for each core */
    plait_observer observer;
} plait_verify_options;

#define PLAIT_VERIFY_OPTIONS(...) PLAIT_SIZED(plait_verify_options, __VA_ARGS__)

/* Reads all of an output, and fails with PLAIT_ERROR_DATA unless its size, its shape, its metadata
 * files and every sample are as its record says. `path` names either of the two. `options` may be
 * NULL.
 *
 * A SpikeGLX .bin is also compared with the SHA-1 in its .meta, and a .cbin with those in its .ch,
 * so these need no record. Where a record or a .ch is matched, a .meta's other SHA-1 is that of an
 * earlier file, and gets a warning. With nothing to compare, it is PLAIT_ERROR_NOT_FOUND. */
PLAIT_API plait_status plait_record_verify(const char *path, const plait_verify_options *options);

#endif
