#include <plait/pin.h>

#include "base/error.h"

static _Thread_local uint64_t pins;

void plait_pin_take(void) {
    pins++;
}

plait_status plait_pin_drop(void) {
    if (pins == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "this thread holds no pin to drop");
    pins--;
    return PLAIT_OK;
}

bool plait_pin_is_held(void) {
    return pins > 0;
}

plait_status plait_pin_run(plait_status (*work)(void *context), void *context) {
    PLAIT_REQUIRE(work);
    uint64_t before = pins++;
    plait_status status = work(context);
    pins = before;
    return status;
}
