#include "view/server.h"

#include "base/error.h"
#include "base/options.h"

#include <stdlib.h>

#ifndef PLAIT_HAVE_MICROHTTPD
plait_status plait_server_start(plait_viewer *self, plait_recording *recording,
                                const plait_viewer_options *options) {
    (void)self, (void)recording, (void)options;
    return plait_fail(PLAIT_ERROR_UNSUPPORTED, "this build of Plait has no viewer: it needs "
                                               "libmicrohttpd (Debian: libmicrohttpd-dev)");
}

void plait_server_stop(plait_viewer *self) {
    (void)self;
}
#endif

plait_status plait_viewer_start(plait_recording *recording, const plait_viewer_options *options,
                                plait_viewer **viewer) {
    if (viewer)
        *viewer = NULL;
    PLAIT_REQUIRE(recording && viewer);
    int64_t frames = plait_description_frames(plait_recording_describe(recording));
    if (frames == PLAIT_UNKNOWN_FRAMES)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "a pipe cannot be viewed: save it to a file first");
    if (frames == 0)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "the recording has no samples to view");
    plait_viewer_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    if (chosen.port < 0 || chosen.port > UINT16_MAX)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "option `port` must be from 0 to %d", UINT16_MAX);

    plait_viewer *self = calloc(1, sizeof *self);
    if (!self)
        return plait_fail(PLAIT_ERROR_MEMORY, "the viewer ran out of memory");
    plait_status status = plait_server_start(self, recording, &chosen);
    if (status == PLAIT_OK)
        *viewer = self;
    else
        plait_viewer_release(self);
    return status;
}

const char *plait_viewer_address(const plait_viewer *viewer) {
    return viewer ? viewer->address : NULL;
}

const char *plait_viewer_single_use_address(const plait_viewer *viewer) {
    return viewer ? viewer->single_use_address : NULL;
}

void plait_viewer_release(plait_viewer *viewer) {
    if (viewer)
        plait_server_stop(viewer);
    free(viewer);
}
