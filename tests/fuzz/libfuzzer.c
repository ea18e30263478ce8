/* libFuzzer's way in. PLAIT_FUZZ_TARGET names the target. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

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
