#include "base/memory.h"

#include "base/error.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum {
    CACHE_LINE = 64,
    HUGE_PAGE = 2 << 20
};

static void *checked(void *memory, size_t count, size_t size) {
    if (!memory)
        plait_fail(PLAIT_ERROR_MEMORY, "out of memory: cannot allocate %.0f bytes",
                   (double)count * (double)size);
    return memory;
}

void *plait_allocate(size_t count, size_t size) {
    return checked(count && size ? calloc(count, size) : calloc(1, 1), count, size);
}

void *plait_allocate_aligned(size_t bytes) {
    bool huge = bytes >= HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : CACHE_LINE, bytes ? bytes : 1) != 0)
        return checked(NULL, bytes, 1);
    if (huge)
        madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint, so failure is ignored */
    return memory;
}

void *plait_reallocate(void *memory, size_t count, size_t size) {
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes))
        return checked(NULL, count, size);
    return checked(realloc(memory, bytes ? bytes : 1), count, size);
}

char *plait_copy_string(const char *string) {
    size_t bytes = strlen(string) + 1;
    char *copy = plait_allocate(bytes, 1);
    return copy ? memcpy(copy, string, bytes) : NULL;
}

void plait_free(void *memory) {
    free(memory);
}
