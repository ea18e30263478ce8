/* A web server on this machine, whose page shows any part of a recording before and after stages
 * that the user can edit. docs/view.md describes the page, and what the server refuses. */
#ifndef PLAIT_VIEWER_H
#define PLAIT_VIEWER_H

#include <plait/plan.h>

typedef struct plait_viewer_options {
    size_t size;
    plait_device *device; /* NULL: the CPU */
    int64_t memory;       /* the most bytes for the stages' buffers; 0: 384 MiB */
    int port;             /* 0: any that is free */
    const char *title;    /* NULL: none */

    /* NULL, or stages that always run first. The page cannot change them. */
    const plait_pipeline *fixed;
    /* NULL, or the chain that the page starts with, as plait_pipeline_add takes it, up to a NULL.
     * Only these stages may name files, and only while their text is unchanged. */
    const char *const *stages;
    /* NULL, or the words of a command, up to a NULL. The page offers them with its chain added. */
    const char *const *command;
} plait_viewer_options;

#define PLAIT_VIEWER_OPTIONS(...) PLAIT_SIZED(plait_viewer_options, __VA_ARGS__)

typedef struct plait_viewer plait_viewer;

/* Checks the stages, and starts to serve on 127.0.0.1 from threads of its own. It holds references
 * to the recording, which cannot be a pipe, and to the device, and copies the other options. A
 * build without libmicrohttpd gives PLAIT_ERROR_UNSUPPORTED. `options` may be NULL. */
PLAIT_API plait_status plait_viewer_start(plait_recording *recording,
                                          const plait_viewer_options *options,
                                          plait_viewer **viewer);

/* The page's URL, which is valid as long as the viewer. Whoever has it can read the recording. */
PLAIT_API const char *plait_viewer_address(const plait_viewer *viewer);

/* A URL that leads to the page only once. Start a browser with this one, because other users of the
 * machine can read a program's arguments. */
PLAIT_API const char *plait_viewer_single_use_address(const plait_viewer *viewer);

/* Cancels the requests in progress, and blocks until the server has stopped. */
PLAIT_API void plait_viewer_release(plait_viewer *viewer);

#endif
