/* Shared libraries that are loaded at run time.
 *
 * One list of a library's functions gives both the struct that holds them and their names:
 *
 *     #define FUNCTIONS(X) X(int, puts, (const char *)) X(void, abort, (void))
 *     static struct { FUNCTIONS(PLAIT_FUNCTION_FIELD) } functions;
 *     static const char *const names[] = {FUNCTIONS(PLAIT_FUNCTION_NAME) NULL};
 */
#ifndef PLAIT_BASE_LIBRARY_H
#define PLAIT_BASE_LIBRARY_H

#include "base/error.h"
#include "base/text.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define PLAIT_FUNCTION_FIELD(result, name, parameters) result(*name) parameters;
#define PLAIT_FUNCTION_NAME(result, name, parameters) #name,

/* Where a library may be. Both lists end with NULL. */
typedef struct plait_library_search {
    const char *variable;     /* such as PLAIT_NVRTC_LIBRARY; if set, only its file is tried */
    const char *const *files; /* best first */
    /* Folders to try after the dynamic loader's own; may be NULL. They are shell patterns. One that
     * starts with $VARIABLE is used only if that variable is set. */
    const char *const *folders;
    const char *remedy; /* what to install */
    /* NULL, or a pattern for files beside the library that it opens by name alone. They are loaded
     * first, since the loader may not know their folder. */
    const char *companions;
} plait_library_search;

typedef struct plait_library_file {
    char path[4096];
    int64_t size, modified; /* to tell one version from another */
} plait_library_file;

/* Finds a library's file. It is loaded only if the dynamic loader's cache is the one way to find
 * it. A missing library is PLAIT_ERROR_UNAVAILABLE. */
plait_status plait_library_find(const plait_library_search *search, plait_library_file *file);

/* Loads a library and never unloads it, since drivers do not survive that. Fills `functions`, a
 * struct of one function pointer for each of `names`, which ends with NULL. Any failure is
 * PLAIT_ERROR_UNAVAILABLE. */
plait_status plait_library_load(const plait_library_search *search, const char *const *names,
                                void *functions);

#endif
