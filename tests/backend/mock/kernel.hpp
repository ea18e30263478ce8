// What the text of a CUDA or HIP kernel needs in order to run as C++ on the host. Each work item is
// a fiber, which gives way at barriers and subgroup operations. It includes nothing, for speed.
typedef __SIZE_TYPE__ size_t;

#define __global__ __attribute__((visibility("default")))
#define __device__
#define __shared__ static
#define __launch_bounds__(items)

#define MATH_FUNCTION(name)                                                                        \
    static inline float name(float x) {                                                            \
        return __builtin_##name(x);                                                                \
    }
MATH_FUNCTION(fabsf)
MATH_FUNCTION(floorf)
MATH_FUNCTION(ceilf)
MATH_FUNCTION(rintf)
MATH_FUNCTION(truncf)
extern "C" float sqrtf(float), expf(float), logf(float), sinf(float), cosf(float), tanhf(float),
    powf(float, float);
#ifdef UNFUSED
#define fmaf(a, b, c) ((a) * (b) + (c))
#else
#define fmaf __builtin_fmaf
#endif

#define fma __builtin_fma
#define fabs __builtin_fabs
#define floor __builtin_floor
#define ceil __builtin_ceil
#define rint __builtin_rint
#define trunc __builtin_trunc
extern "C" double sqrt(double), exp(double), log(double), sin(double), cos(double), tanh(double),
    pow(double, double);

template <class T> static T min(T a, T b) {
    return b < a || a != a ? b : a;
}
template <class T> static T max(T a, T b) {
    return b > a || a != a ? b : a;
}
#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __popc __builtin_popcount
static inline int __clz(int x) {
    return x ? __builtin_clz(x) : 32;
}

#define VECTORS(stem, T)                                                                           \
    struct alignas(2 * sizeof(T)) stem##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    struct alignas(4 * sizeof(T)) stem##4 {                                                        \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    static inline stem##2 make_##stem##2(T x, T y) {                                               \
        return {x, y};                                                                             \
    }                                                                                              \
    static inline stem##4 make_##stem##4(T x, T y, T z, T w) {                                     \
        return {x, y, z, w};                                                                       \
    }
VECTORS(char, signed char)
VECTORS(uchar, unsigned char)
VECTORS(short, short)
VECTORS(ushort, unsigned short)
VECTORS(int, int)
VECTORS(uint, unsigned)
VECTORS(float, float)

// One fiber runs at a time.
#define ATOMIC(name, result)                                                                       \
    template <class T> static T name(T *place, T value) {                                          \
        T old = *place;                                                                            \
        *place = (T)(result);                                                                      \
        return old;                                                                                \
    }
ATOMIC(atomicAdd, (unsigned)old + (unsigned)value)
ATOMIC(atomicMin, min(old, value))
ATOMIC(atomicMax, max(old, value))
ATOMIC(atomicAnd, old &value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicExch, value)

static struct { unsigned x, y, z; } threadIdx, blockIdx;

namespace {
namespace fibers {

enum state {
    NEW,
    AT_EXCHANGE,
    AT_BARRIER,
    DONE
};

struct fiber {
    void *place[5];
    state stopped;
    unsigned exchanges;
    unsigned offered[2]; /* alternating, as a lane may write again before another has read */
};

fiber all[1024], *running;
alignas(16) char stacks[1024][(128 << 10) + 192];
void *scheduler[5];
void (*body)();

[[noreturn, gnu::noinline, gnu::noipa]] void jump(void **place) {
    __builtin_longjmp(place, 1);
}

[[gnu::noinline, gnu::noipa]] void stop(state why) {
    running->stopped = why;
    if (!__builtin_setjmp(running->place))
        jump(scheduler);
}

void start() {
    body();
    stop(DONE);
}

[[gnu::noinline, gnu::noipa]] void resume(unsigned item, const unsigned *size) {
    threadIdx = {item % size[0], item / size[0] % size[1], item / size[0] / size[1]};
    running = &all[item];
    if (__builtin_setjmp(scheduler))
        return;
    if (running->stopped != NEW)
        jump(running->place);
    char *top = stacks[item] + sizeof stacks[item];
#if defined(__x86_64__)
    asm volatile("mov %0, %%rsp; call *%1" : : "r"(top), "r"(start) : "memory");
#else
    asm volatile("mov sp, %0; blr %1" : : "r"(top), "r"(start) : "memory");
#endif
    __builtin_unreachable();
}

// Runs a subgroup to its next barrier. Returns the states that its lanes then have, as bits.
unsigned run_subgroup(unsigned first, unsigned end, const unsigned *size) {
    unsigned states;
    do {
        states = 0;
        for (unsigned item = first; item < end; item++) {
            if (all[item].stopped != DONE)
                resume(item, size);
            states |= 1 << all[item].stopped;
        }
    } while (states == 1 << AT_EXCHANGE);
    return states;
}

// Returns false if only some lanes of a subgroup come to an exchange.
bool run_group(const unsigned *size) {
    unsigned items = size[0] * size[1] * size[2], states;
    for (unsigned item = 0; item < items; item++)
        all[item] = {};
    do {
        states = 0;
        for (unsigned first = 0; first < items; first += LANES)
            states |= run_subgroup(first, min(first + LANES, items), size);
    } while (states & 1 << AT_BARRIER && !(states & 1 << AT_EXCHANGE));
    return states == 1 << DONE;
}

bool run_grid(const unsigned *groups, const unsigned *size) {
    for (blockIdx.z = 0; blockIdx.z < groups[2]; blockIdx.z++)
        for (blockIdx.y = 0; blockIdx.y < groups[1]; blockIdx.y++)
            for (blockIdx.x = 0; blockIdx.x < groups[0]; blockIdx.x++)
                if (!run_group(size))
                    return false;
    return true;
}

unsigned lane() {
    return (running - all) % LANES;
}

// Offers a value to the subgroup, and returns what each lane offered.
auto exchange(unsigned value) {
    unsigned parity = running->exchanges++ % 2;
    running->offered[parity] = value;
    stop(AT_EXCHANGE);
    return [parity](unsigned from) { return (running - lane())[from % LANES].offered[parity]; };
}

void **pointers;
const void *block;

template <class T> struct parameter {
    static T take(void **&) {
        T value;
        __builtin_memcpy(&value, block, sizeof value);
        return value;
    }
};
template <class T> struct parameter<T *> {
    static T *take(void **&next) {
        return (T *)*next++;
    }
};

template <class... Parameters> struct signature {
    // A list in braces is evaluated in order, which a call's arguments are not.
    struct call {
        call(void (*kernel)(Parameters...), Parameters... values) {
            kernel(values...);
        }
    };
    static void invoke(void (*kernel)(Parameters...)) {
        void **next = pointers;
        call{kernel, parameter<Parameters>::take(next)...};
    }
    static constexpr size_t pointer_count = sizeof...(Parameters) - 1;
    static constexpr size_t block_bytes = (sizeof(Parameters), ...);
};
template <class... Parameters> signature<Parameters...> signature_of(void (*)(Parameters...));

} // namespace fibers
} // namespace

#define __syncthreads() fibers::stop(fibers::AT_BARRIER)
#define __shfl(value, from, width) fibers::exchange(value)(from)
#define __shfl_xor(value, mask, width) fibers::exchange(value)(fibers::lane() ^ (mask))
static inline bool __any(bool vote) {
    auto votes = fibers::exchange(vote);
    for (unsigned lane = 0; lane < LANES; lane++)
        vote |= votes(lane);
    return vote;
}
#define __shfl_sync(lanes, value, from) __shfl(value, from, LANES)
#define __shfl_xor_sync(lanes, value, mask) __shfl_xor(value, mask, LANES)
#define __any_sync(lanes, vote) __any(vote)

#define EXPORT_KERNEL(kernel)                                                                      \
    using entry = decltype(fibers::signature_of(kernel));                                          \
    extern "C" __global__ const size_t mock_signature[] = {entry::pointer_count,                   \
                                                           entry::block_bytes};                    \
    extern "C" __global__ bool mock_run(const unsigned *groups, const unsigned *size,              \
                                        void **pointers, const void *block) {                      \
        fibers::pointers = pointers;                                                               \
        fibers::block = block;                                                                     \
        fibers::body = [] { entry::invoke(kernel); };                                              \
        return fibers::run_grid(groups, size);                                                     \
    }
