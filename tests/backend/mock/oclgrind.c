/* Oclgrind behind a lock. Unlike OpenCL's drivers, it cannot be called from two threads at once. */
#include "mock.h"

#include "backend/opencl/api.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* No function has more than ten parameters, and each is passed as a word. On x86-64 and Arm64 it
 * does no harm to pass on words that were not given. */
typedef uintptr_t word;
typedef word function(word, word, word, word, word, word, word, word, word, word);

static word forward(const char *name, const word *w) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static void *library;
    pthread_mutex_lock(&lock);
    if (!library)
        library = dlopen(OCLGRIND_LIBRARY, RTLD_NOW);
    void *address = dlsym(library, name);
    function *real = NULL;
    memcpy(&real, &address, sizeof real);
    word result = real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
    pthread_mutex_unlock(&lock);
    return result;
}

#define FORWARD(result, name, parameters)                                                          \
    EXPORTED function name;                                                                        \
    word name(word a, word b, word c, word d, word e, word f, word g, word h, word i, word j) {    \
        return forward(#name, (word[]){a, b, c, d, e, f, g, h, i, j});                             \
    }

PLAIT_OPENCL_FUNCTIONS(FORWARD)
