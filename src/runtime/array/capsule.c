/* The library does not link with Python, but finds these in a process that is Python. */
#include <plait/dlpack.h>

__attribute__((weak, visibility("default"))) int PyCapsule_IsValid(void *capsule, const char *name);
__attribute__((weak, visibility("default"))) void *PyCapsule_GetPointer(void *capsule,
                                                                        const char *name);

static void *find_tensor(void *capsule, const char *name) {
    bool found = PyCapsule_IsValid && PyCapsule_GetPointer && PyCapsule_IsValid(capsule, name);
    return found ? PyCapsule_GetPointer(capsule, name) : NULL;
}

void plait_private_release_capsule(void *capsule) {
    plait_dlpack_release(find_tensor(capsule, "dltensor_versioned"));
    plait_dlpack_release_legacy(find_tensor(capsule, "dltensor"));
}
