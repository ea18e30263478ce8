/* A recording whose samples come from the caller's own code. */
#ifndef PLAIT_READER_H
#define PLAIT_READER_H

#include <plait/recording.h>

typedef struct plait_reader {
    size_t size;
    /* Gives stored values, frame after frame without padding, or fails through plait_fail. The
     * range is within the recording and never empty. Calls come from any thread, in any order. */
    plait_status (*read)(void *context, plait_range range, void *frames);
    void (*close)(void *context); /* may be NULL */
    void *context;
    bool concurrent; /* calls of `read` may overlap; otherwise the library serialises them */
} plait_reader;

#define PLAIT_READER(...) PLAIT_SIZED(plait_reader, __VA_ARGS__)

/* Copies the description, whose length must be known, and the reader. `close` is called once: when
 * the last reference is released, or before this call fails. */
PLAIT_API plait_status plait_recording_create(const plait_description *description,
                                              const plait_reader *reader,
                                              plait_recording **recording);

#endif
