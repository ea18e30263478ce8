/* libFuzzer's way in. PLAIT_FUZZ_TARGET names the target. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *input, size_t size, size_t room);

static const fuzz_target *choose(void) {
    const char *name = getenv("PLAIT_FUZZ_TARGET");
    const fuzz_target *target = fuzz_targets;
    while (name && target->name && strcmp(target->name, name) != 0)
        target++;
    fuzz_require(name && target->name, "PLAIT_FUZZ_TARGET names a target");
    return target;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size) {
    static const fuzz_target *target;
    if (!target) {
        target = choose();
        fuzz_start();
    }
    fuzz_run(target, input, size);
    return 0;
}

/* libFuzzer's own changes seldom make a huge number out of digits. */
size_t LLVMFuzzerCustomMutator(uint8_t *input, size_t size, size_t room, unsigned seed) {
    if (size == 0 || seed % 2)
        return LLVMFuzzerMutate(input, size, room);
    plait_text damaged = fuzz_damage((const char *)input, size, &(uint64_t){seed});
    size = damaged.length < room ? damaged.length : room;
    memcpy(input, plait_text_string(&damaged), size);
    plait_text_release(&damaged);
    return size;
}
