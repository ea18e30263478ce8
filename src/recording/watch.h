/* Noticing that a file of samples has changed since it was opened.
 *
 * A check follows each read. The system sets a file's time before it changes any byte, so a read
 * that met a new byte is always followed by a check that sees a new time. */
#ifndef PLAIT_RECORDING_WATCH_H
#define PLAIT_RECORDING_WATCH_H

#include "base/hash.h"

typedef struct plait_watch plait_watch;

plait_status plait_watch_create(const char *path, plait_watch **watch);
void plait_watch_release(plait_watch *watch);

/* Fails if the file was overwritten, cut or replaced. One that was moved, deleted, linked, given
 * other permissions or appended to passes. It usually costs one stat. Threads may call at once. */
plait_status plait_watch_check(plait_watch *watch);

/* Whether a check has let any change pass. */
bool plait_watch_was_touched(const plait_watch *watch);

/* The hash of a few pieces from all over the file, as it was opened. */
plait_digest plait_watch_digest(const plait_watch *watch);

#endif
