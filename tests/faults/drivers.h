/* Driver faults on OpenCL and WebGPU, which have no mock: the real library's functions are called
 * through ours. */
#ifndef PLAIT_TESTS_FAULTS_DRIVERS_H
#define PLAIT_TESTS_FAULTS_DRIVERS_H

/* Takes what plait_library_load has filled in, and replaces the functions that it knows. */
void drivers_interpose(const char *const *names, void *functions);

/* Those that were made through it, and not yet released. */
long drivers_live_objects(void);

/* After a trial: releases a WebGPU device that was said to be lost, which the library may not. */
void drivers_recover(void);

#endif
