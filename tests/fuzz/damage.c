#include "fuzz.h"
#include "support/check.h"

#include "base/integer.h"

#include <ctype.h>

enum {
    LONGEST_PIECE = 16
};

enum {
    NEW_BYTE,
    OTHER_PIECE,
    CUT,
    NEW_NUMBER
};

static size_t below(size_t limit, uint64_t *seed) {
    return (size_t)(random_bits(seed) % limit);
}

static size_t piece_length(size_t most, uint64_t *seed) {
    return 1 + below(most < LONGEST_PIECE ? most : LONGEST_PIECE, seed);
}

static const char *extreme_number(uint64_t *seed) {
    static const char *const numbers[] = {"0",
                                          "1",
                                          "-1",
                                          "65536",
                                          "99999999",
                                          "2147483647",
                                          "4294967296",
                                          "4611686018427387904",
                                          "9223372036854775807",
                                          "-9223372036854775808",
                                          "1e-9",
                                          "1e18",
                                          "1e308",
                                          "1e-320",
                                          "nan",
                                          "null"};
    return numbers[below(PLAIT_COUNT(numbers), seed)];
}

plait_text fuzz_damage(const char *input, size_t size, uint64_t *seed) {
    size_t kind = below(2, seed) ? NEW_NUMBER : below(NEW_NUMBER, seed);
    size_t start = below(size, seed), from = below(size, seed);
    while (kind == NEW_NUMBER && start + 1 < size && !isdigit((unsigned char)input[start]))
        start++;
    size_t stop = start + (kind == CUT ? piece_length(size - start, seed) : 1);
    while (kind == NEW_NUMBER && stop < size &&
           (isdigit((unsigned char)input[stop]) || input[stop] == '.'))
        stop++;

    plait_text text = {0};
    plait_text_append_bytes(&text, input, start);
    if (kind == NEW_BYTE)
        plait_text_append_bytes(&text, &(char){(char)below(256, seed)}, 1);
    else if (kind == OTHER_PIECE)
        plait_text_append_bytes(&text, input + from, piece_length(size - from, seed));
    else if (kind == NEW_NUMBER)
        plait_text_append(&text, extreme_number(seed));
    plait_text_append_bytes(&text, input + stop, size - stop);
    return text;
}
