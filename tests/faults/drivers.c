#include "faults/drivers.h"

#include "backend/opencl/api.h"
#include "backend/webgpu/api.h"
#include "base/integer.h"
#include "faults/inject.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    REFUSED = -9999 /* what NVIDIA's OpenCL gives for a card that has faulted */
};

/* As in the lock around Oclgrind, any function is called with ten machine words as its arguments.
 * The few that take a struct by value are not intercepted. */
typedef uintptr_t word;
typedef word function(word, word, word, word, word, word, word, word, word, word);

typedef struct row {
    const char *name, *parameters;
    bool gives_pointer;
    function *ours, *real;
} row;

static atomic_long objects;

static bool is_named(const row *call, const char *part) {
    return strstr(call->name, part) != NULL;
}

static word forward(const row *call, const word *w) {
    return call->real(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9]);
}

static void *last_argument(const row *call, const word *words) {
    for (const char *comma = call->parameters; (comma = strchr(comma + 1, ','));)
        words++;
    return (void *)*words; /* NOLINT(performance-no-int-to-ptr): it was a pointer */
}

/* A release always works, and even a wait that fails has waited. */
static word call_opencl(const row *call, const word *words) {
    if (is_named(call, "Release")) {
        objects--;
        return forward(call, words);
    }
    if (!inject_strikes(FAULT_DRIVER)) {
        word result = forward(call, words);
        if (is_named(call, "Create"))
            objects += result != 0;
        else if (is_named(call, "Enqueue") && !call->gives_pointer)
            objects += (int)result == 0 && last_argument(call, words); /* its event */
        return result;
    }
    if (is_named(call, "clFinish") || is_named(call, "clWait"))
        forward(call, words);
    if (!call->gives_pointer)
        return (word)REFUSED;
    *(int *)last_argument(call, words) = REFUSED;
    return 0;
}

/* The latest device. A scenario has one at a time. */
static struct {
    plait_wgpu_future (*request)(void *, const plait_wgpu_device_descriptor *,
                                 plait_wgpu_on_device);
    plait_wgpu_on_error on_error;
    word handle, queue;
    bool lost;
} wgpu;

static plait_wgpu_future request_device(void *adapter, const plait_wgpu_device_descriptor *wanted,
                                        plait_wgpu_on_device answer) {
    if (inject_strikes(FAULT_DRIVER)) {
        answer.callback(0, NULL, (plait_wgpu_string){"refused", 7}, answer.userdata1, NULL);
        return (plait_wgpu_future){0};
    }
    objects += 2; /* with its queue */
    wgpu.on_error = wanted->uncapturedErrorCallbackInfo;
    return wgpu.request(adapter, wanted, answer);
}

/* wgpu tells of a failure through a callback, and gives an object all the same. */
static word call_wgpu(const row *call, const word *words) {
    bool fatal = is_named(call, "Submit") || is_named(call, "Poll") || is_named(call, "DeviceRel");
    if (fatal && wgpu.lost) {
        fprintf(stderr, "%s would end the process, since the device is lost\n", call->name);
        abort();
    }
    bool makes =
        is_named(call, "DeviceCreate") || is_named(call, "Begin") || is_named(call, "Fini");
    objects += makes - is_named(call, "Release");
    word result = forward(call, words);
    if (is_named(call, "GetQueue"))
        wgpu.handle = words[0], wgpu.queue = result;
    if ((makes || is_named(call, "Write") || is_named(call, "Unmap")) &&
        inject_strikes(FAULT_DRIVER)) {
        wgpu.lost = inject_persists();
        const char *text = wgpu.lost ? "Parent device is lost" : "refused";
        wgpu.on_error.callback(NULL, 0, (plait_wgpu_string){text, strlen(text)},
                               wgpu.on_error.userdata1, NULL);
    }
    return result;
}

#define FUNCTIONS(X) PLAIT_OPENCL_FUNCTIONS(X) PLAIT_WGPU_FUNCTIONS(X)
#define AS_TEXT(...) #__VA_ARGS__
#define DEFINE(result, name, parameters)                                                           \
    static function our_##name;                                                                    \
    static row row_##name = {#name, AS_TEXT(parameters), sizeof(#result) == sizeof "void *",       \
                             our_##name, NULL};                                                    \
    static word our_##name(word a, word b, word c, word d, word e, word f, word g, word h, word i, \
                           word j) {                                                               \
        return (#name[0] == 'c' ? call_opencl                                                      \
                                : call_wgpu)(&row_##name, (word[]){a, b, c, d, e, f, g, h, i, j}); \
    }
#define ADDRESS(result, name, parameters) &row_##name,

FUNCTIONS(DEFINE)

static row *const rows[] = {FUNCTIONS(ADDRESS)};

static void replace(row *call, void *slot) {
    if (call == &row_wgpuAdapterRequestDevice) {
        memcpy(&wgpu.request, slot, sizeof wgpu.request);
        memcpy(slot, &(__typeof__(wgpu.request)){request_device}, sizeof wgpu.request);
    } else if (call != &row_wgpuAdapterInfoFreeMembers && call != &row_wgpuBufferMapAsync) {
        memcpy(&call->real, slot, sizeof call->real);
        memcpy(slot, &call->ours, sizeof call->ours);
    }
}

void drivers_interpose(const char *const *names, void *functions) {
    for (size_t i = 0; names[i]; i++)
        for (size_t j = 0; j < PLAIT_COUNT(rows); j++)
            if (strcmp(names[i], rows[j]->name) == 0)
                replace(rows[j], (char *)functions + i * sizeof(function *));
}

long drivers_live_objects(void) {
    return objects;
}

void drivers_recover(void) {
    if (!wgpu.lost)
        return;
    wgpu.lost = false;
    call_wgpu(&row_wgpuQueueRelease, (word[10]){wgpu.queue});
    call_wgpu(&row_wgpuDeviceRelease, (word[10]){wgpu.handle});
}
