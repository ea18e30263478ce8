/* Choosing among the builds of a vector function.
 *
 * A file named *_vector.c is compiled once for each instruction set, and names what it defines
 * with PLAIT_VECTOR_NAME. Its header declares all the builds, and its caller picks one. */
#ifndef PLAIT_BASE_DISPATCH_H
#define PLAIT_BASE_DISPATCH_H

#include <plait/device.h>

/* What plait_stream_for_each runs. */
typedef void plait_task(void *context, int64_t index);

#if defined(__x86_64__)
#define PLAIT_VECTOR_DECLARE(name) plait_task name##_baseline, name##_avx2, name##_avx512
#define PLAIT_VECTOR_PICK(name, isa)                                                               \
    ((isa) == PLAIT_ISA_AVX512 ? name##_avx512                                                     \
     : (isa) == PLAIT_ISA_AVX2 ? name##_avx2                                                       \
                               : name##_baseline)
#elif defined(__aarch64__)
#define PLAIT_VECTOR_DECLARE(name) plait_task name##_baseline, name##_neon
#define PLAIT_VECTOR_PICK(name, isa) ((isa) == PLAIT_ISA_NEON ? name##_neon : name##_baseline)
#endif

#endif
