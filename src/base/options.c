#include "base/options.h"

#include "base/error.h"

#include <string.h>

enum {
    LARGEST_OPTIONS = 4096
};

plait_status plait_options_overlay(void *options, size_t size, const void *given,
                                   size_t given_size) {
    for (size_t i = size; i < given_size; i++)
        if (((const unsigned char *)given)[i] != 0)
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                              "an option is set that only a newer version of Plait knows");
    memcpy(options, given, given_size < size ? given_size : size);
    return PLAIT_OK;
}

plait_status plait_options_read(void *options, size_t size, const void *given) {
    if (!given)
        return PLAIT_OK;
    size_t given_size = 0;
    memcpy(&given_size, given, sizeof given_size);
    if (given_size < sizeof given_size || given_size > LARGEST_OPTIONS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a struct gives its size as %zu bytes: set `size` to its sizeof, or "
                          "make it with its macro",
                          given_size);
    PLAIT_TRY(plait_options_overlay(options, size, given, given_size));
    memcpy(options, &size, sizeof size);
    return PLAIT_OK;
}
