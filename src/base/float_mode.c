#include "base/float_mode.h"

#if defined(__x86_64__)

#include <xmmintrin.h>

enum {
    SUBNORMALS_ARE_ZERO = 1 << 6,
    NO_TRAPS = 0x3F << 7,
    FLUSH_TO_ZERO = 1 << 15,
    GRADUAL = NO_TRAPS,
    STRICT = SUBNORMALS_ARE_ZERO | NO_TRAPS | FLUSH_TO_ZERO
};

plait_float_mode plait_float_mode_get(void) {
    return _mm_getcsr();
}

static void write_mode(plait_float_mode mode) {
    _mm_setcsr((unsigned)mode);
}

#elif defined(__aarch64__)

enum {
    FLUSH_TO_ZERO = 1 << 24,
    GRADUAL = 0,
    STRICT = FLUSH_TO_ZERO
};

plait_float_mode plait_float_mode_get(void) {
    plait_float_mode mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
}

static void write_mode(plait_float_mode mode) {
    __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory");
}

#else
#error "Plait runs on x86-64 and Arm64"
#endif

plait_float_mode plait_float_mode_set(plait_float_mode mode) {
    plait_float_mode previous = plait_float_mode_get();
    if (mode != previous)
        write_mode(mode);
    return previous;
}

plait_float_mode plait_float_mode_strict(void) {
    return STRICT;
}

plait_float_mode plait_float_mode_gradual(void) {
    return GRADUAL;
}
