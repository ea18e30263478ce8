/* The probe: a test kernel that shows whether a device rounds exactly as the CPU does. */
#include "runtime/device.h"

#include "base/cache.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "runtime/probe.plk.h"

#include <math.h>
#include <stdio.h>

enum {
    ITEMS = 256,
    OPERANDS = 3,
    RESULTS = 8
};

static const char cache_kind[] = "probe";

/* The fault that a wrong value in each of the kernel's results stands for. */
static const char *const faults[RESULTS] = {
    "leaves long loops early",
    "does not round sums to nearest",
    "does not round products to nearest",
    "does not fuse fma",
    "fuses a multiply and an add that were written apart",
    "reorders additions",
    "reorders multiplications",
    "does not round halves to even",
};

typedef struct probe_data {
    float operands[ITEMS][OPERANDS];
    float results[ITEMS][RESULTS];
} probe_data;

/* Pseudo-random operands of either sign, from 1/2 to 2, with every mantissa bit in use, so that
 * most results need rounding. */
static void make_operands(probe_data *test) {
    uint32_t bits = 1;
    for (int item = 0; item < ITEMS; item++)
        for (int i = 0; i < OPERANDS; i++) {
            bits = bits * 1664525U + 1013904223U;
            float size = ldexpf((float)(bits >> 8 | 1U << 23), bits & 128 ? -23 : -24);
            test->operands[item][i] = bits & 64 ? -size : size;
        }
}

static float after_long_loop(int item) {
    uint32_t bits = 1;
    for (int n = 0; n < (item == 0 ? 66000 : 0); n++)
        bits = bits * 1664525U + 1013904223U;
    return (float)(bits >> 8);
}

/* Compares the device's results with the CPU's. Returns the first fault, or "" if there is none. */
static const char *compare_results(const probe_data *test) {
    int first = RESULTS;
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_strict());
    for (int item = 0; item < ITEMS; item++) {
        float a = test->operands[item][0], b = test->operands[item][1], c = test->operands[item][2];
        const float right[RESULTS] = {after_long_loop(item),
                                      a + b,
                                      a * b,
                                      fmaf(a, c, b),
                                      b * c + a,
                                      (a + c) - a,
                                      (c * 3.3F) * 1.7F,
                                      rintf((float)item + 0.5F)};
        for (int i = 0; i < first; i++)
            if (test->results[item][i] != right[i])
                first = i;
    }
    plait_float_mode_set(previous);
    return first < RESULTS ? faults[first] : "";
}

typedef struct resources {
    plait_stream *stream;
    plait_kernel *kernel;
    plait_buffer *operands, *results;
} resources;

/* Runs the probe kernel on `test->operands`, and reads back `test->results`. What it creates is
 * left in `used`, for the caller to release even after a failure. */
static plait_status run(plait_device *device, resources *used, probe_data *test) {
    PLAIT_TRY(plait_device_connect(device));
    PLAIT_TRY(plait_stream_create(device, &used->stream));
    PLAIT_TRY(plait_kernel_create(device, probe_source, "probe", NULL, &used->kernel));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, (int64_t)ITEMS * OPERANDS,
                                  &used->operands));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, (int64_t)ITEMS * RESULTS,
                                  &used->results));
    plait_span operands = plait_buffer_span(used->operands);
    plait_span results = plait_buffer_span(used->results);
    plait_argument arguments[] = {plait_argument_span(operands), plait_argument_span(results)};
    PLAIT_TRY(plait_stream_write(used->stream, operands, test->operands));
    PLAIT_TRY(plait_kernel_launch(used->kernel, used->stream,
                                  plait_kernel_cover(used->kernel, ITEMS, 1, 1), arguments,
                                  PLAIT_COUNT(arguments)));
    return plait_stream_read(used->stream, test->results, results);
}

/* Runs the probe, and appends to `fault` the first way in which the device's arithmetic differs
 * from the CPU's, if any. Such a difference is not an error; failing to run is. */
static plait_status try_device(plait_device *device, plait_text *fault) {
    probe_data test;
    make_operands(&test);
    resources used = {0};
    plait_status status = run(device, &used, &test);
    plait_buffer_release(used.results);
    plait_buffer_release(used.operands);
    plait_kernel_release(used.kernel);
    plait_stream_release(used.stream);
    if (status != PLAIT_OK)
        return PLAIT_FAIL(status,
                          "it fails a trial run, so check that it is free and that its driver and "
                          "compiler match: %s",
                          plait_last_error());
    plait_text_append(fault, compare_results(&test));
    return plait_text_status(fault);
}

/* The cache key covers the emitted kernel, since the result depends on the emitter as well as on
 * the source. */
static plait_status make_key(const plait_device *device, plait_digest *key) {
    plait_program_request request = {.source = probe_source,
                                     .file_name = "probe.plk",
                                     .kernel_name = "probe",
                                     .subgroup_size = device->facts.subgroup_size};
    plait_program *program = NULL;
    PLAIT_TRY(plait_program_create(&request, &program));
    plait_text text = {0};
    plait_status status = plait_program_emit(program, device->facts.dialect, &text);
    *key = plait_device_key(device, plait_text_string(&text));
    plait_text_release(&text);
    plait_program_release(program);
    return status;
}

static plait_status find_fault(plait_device *device, plait_text *fault) {
    /* The CPU is the reference, and must be usable without a compiler, so it is not probed. */
    if (plait_device_is_cpu(device))
        return PLAIT_OK;
    plait_digest key;
    PLAIT_TRY(make_key(device, &key));
    if (plait_cache_load(cache_kind, key, fault))
        return PLAIT_OK;
    PLAIT_TRY(try_device(device, fault));
    plait_cache_store(cache_kind, key, plait_text_string(fault), fault->length);
    return PLAIT_OK;
}

plait_status plait_device_probe(plait_device *device) {
    plait_text fault = {0};
    plait_status status = find_fault(device, &fault);
    device->info.usable = status == PLAIT_OK;
    device->info.same_bytes = status == PLAIT_OK && fault.length == 0;
    if (fault.length > 0)
        snprintf(device->reason, sizeof device->reason,
                 "it %s, so its results differ from other devices': a newer driver may mend that",
                 fault.data);
    plait_text_release(&fault);
    return status;
}
