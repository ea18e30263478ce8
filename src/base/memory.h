/* Host memory. Every allocation goes through here; on failure each function returns NULL and sets
 * the thread's message, so the caller has only to return PLAIT_ERROR_MEMORY. */
#ifndef PLAIT_BASE_MEMORY_H
#define PLAIT_BASE_MEMORY_H

#include <stddef.h>

/* `count` items of `size` bytes, zeroed. An empty allocation is not NULL. */
void *plait_allocate(size_t count, size_t size);

/* Uninitialised and aligned to 64 bytes; a large one asks for huge pages. */
void *plait_allocate_aligned(size_t bytes);

/* As realloc: new items are uninitialised, and on failure `memory` is still valid. */
void *plait_reallocate(void *memory, size_t count, size_t size);

char *plait_copy_string(const char *string);

void plait_free(void *memory);

#endif
