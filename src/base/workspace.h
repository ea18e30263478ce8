/* A workspace is the folder PATH.partial, which holds an output's temporary files and is locked by
 * one run at a time. Its name is derived from the output's, so the next run finds what a killed one
 * left. Plait touches only the names in it that start with "plait-". */
#ifndef PLAIT_BASE_WORKSPACE_H
#define PLAIT_BASE_WORKSPACE_H

#include <plait/status.h>

#define PLAIT_WORKSPACE_SUFFIX ".partial"

typedef struct plait_workspace plait_workspace;

/* Creates and locks the folder, or takes over one that a dead run left. Fails with
 * PLAIT_ERROR_EXISTS while another run holds the lock, provided that the file system has locks. */
plait_status plait_workspace_claim(const char *path, plait_workspace **workspace);

/* The folder's path, with a slash at its end. */
const char *plait_workspace_folder(const plait_workspace *workspace);

/* Removes the files that an earlier run left, except those in the NULL-terminated list `spared`.
 * Returns whether there were any. */
bool plait_workspace_remove_stale(plait_workspace *workspace, const char *const *spared);

/* Removes the folder, if nothing is left in it. */
void plait_workspace_release(plait_workspace *workspace);

#endif
