/* The viewer's HTTP server: who may ask, for what, and how much. */
#ifndef PLAIT_VIEW_SERVER_H
#define PLAIT_VIEW_SERVER_H

#include "base/thread.h"
#include "view/preview.h"

#include <stdatomic.h>

enum {
    PLAIT_TOKEN_LENGTH = 32,
    PLAIT_ADDRESS_SIZE = 64
};

struct plait_viewer {
    struct MHD_Daemon *daemon;
    char token[PLAIT_TOKEN_LENGTH + 1], single_use_token[PLAIT_TOKEN_LENGTH + 1];
    char address[PLAIT_ADDRESS_SIZE], single_use_address[PLAIT_ADDRESS_SIZE];
    atomic_bool single_use_is_spent, is_stopping;
    plait_monitor lock; /* of `preview` */
    plait_preview preview;
};

/* Takes a struct of zeros. Stop it even after a failure. */
plait_status plait_server_start(plait_viewer *self, plait_recording *recording,
                                const plait_viewer_options *options);
void plait_server_stop(plait_viewer *self);

#endif
