/* The limit that control groups put on a process. */
#ifndef PLAIT_BASE_CGROUP_H
#define PLAIT_BASE_CGROUP_H

/* The whole CPUs, rounded up, that the cgroups named in the file `membership` allow; 0 without a
 * quota. Their hierarchies, of version 1 or 2, are mounted under `root`. */
int plait_cgroup_quota(const char *membership, const char *root);

#endif
