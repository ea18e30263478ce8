#include "support/check.h"

#include <string.h>

void check_status(plait_status got, plait_status expected, const char *words, const char *file,
                  int line) {
    const char *message = got == PLAIT_OK ? "" : plait_last_error();
    if (got == expected && strstr(message, words))
        return;
    print_error("expected status %d \"%s\", got %d \"%s\"\n", expected, words, got, message);
    _fail(file, line);
}

/* SplitMix64. */
uint64_t random_bits(uint64_t *state) {
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return bits ^ bits >> 31;
}

float random_float(uint64_t *state) {
    return (float)(random_bits(state) >> 40) * 0x1p-23F - 1;
}
