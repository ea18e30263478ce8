/* The folder PATH.partial, which holds an output's drafts and is one run's at a time.
 *
 * Its name follows from the output's, so the next run of that output finds what a killed one left.
 * Plait touches only the names in it that start with "plait-". */
#ifndef PLAIT_BASE_WORKSPACE_H
#define PLAIT_BASE_WORKSPACE_H

#include <plait/status.h>

#define PLAIT_WORKSPACE_SUFFIX ".partial"

typedef struct plait_workspace plait_workspace;

/* Makes the folder, or takes over that of a run which is gone. While another run has it, this is
 * PLAIT_ERROR_EXISTS, provided that the file system has locks. */
plait_status plait_workspace_claim(const char *path, plait_workspace **workspace);

/* The folder's path, with a slash at its end. */
const char *plait_workspace_folder(const plait_workspace *workspace);

/* Removes what was there when it was claimed, but for the names in `spared`, up to a NULL. Returns
 * whether there was anything to remove. */
bool plait_workspace_sweep(plait_workspace *workspace, const char *const *spared);

/* Removes the folder, if nothing is left in it. */
void plait_workspace_release(plait_workspace *workspace);

#endif
