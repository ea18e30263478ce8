/* A scenario is a few calls of the public API, which the fault sweep runs once for each possible
 * fault.
 *
 * It runs in a folder where in/ has the files from inputs.c, and out/ is empty. It does its setup,
 * calls `arm`, and returns its first failure. The objects that it creates go in `held`, and are
 * released while the fault is still active. Its results go to `observe` or into out/. */
#ifndef PLAIT_TESTS_FAULTS_SCENARIO_H
#define PLAIT_TESTS_FAULTS_SCENARIO_H

#include <plait/plait.h>
#include <plait/signal.h>

#include "base/error.h"
#include "base/integer.h"

typedef struct holdings {
    plait_device *device;
    plait_stream *stream;
    plait_event *event;
    plait_array *arrays[6];
    plait_kernel *kernel;
    plait_fft *fft;
    plait_matmul *matmul;
    plait_stream_pool *streams;
    plait_execution_pool *pool;
    plait_lease *leases[2];
    plait_catalog *catalog;
    plait_recording *recordings[5];
    plait_mask *mask;
    plait_cursor *cursor;
    plait_writer *writer;
    plait_spec *spec;
    plait_pipeline *pipelines[2];
    plait_plan *plans[2];
    plait_assembly *assembly;
    plait_replay *replay;
    plait_live *live;
    char *texts[2];
} holdings;

typedef struct scenario {
    const char *name;
    plait_status (*run)(holdings *held, const char *subject);
    const char *subject; /* such as a path or a stage; may be NULL */
    bool on_gpu;         /* it is also swept when the device is not the CPU */
} scenario;

/* Each ends with an empty row. */
extern const scenario runtime_scenarios[], recording_scenarios[], pipeline_scenarios[];

/* Runs the stage that is its subject. */
plait_status run_stage(holdings *held, const char *stage);

/* Opens and reads the file that is its subject. */
plait_status read_file(holdings *held, const char *path);

/* Opens PLAIT_DEVICE, or else the CPU. */
plait_status open_device(holdings *held);

/* Whether that is a GPU whose driver is not a mock. */
bool has_real_driver(void);

void release_holdings(holdings *held);

/* Faults strike from here on. What is in out/ now counts as an older output. */
void arm(void);

void observe(const void *bytes, size_t count);
void observe_text(const char *text);

/* For a call that promises to leave its object usable. If it failed, and not in the driver,
 * this ends the fault and returns true: the rest of the scenario must then succeed. */
bool may_retry(plait_status status);

/* Makes the call, and if need be makes it again. */
#define RETRY(call)                                                                                \
    do {                                                                                           \
        plait_status first = (call);                                                               \
        PLAIT_TRY(may_retry(first) ? (call) : first);                                              \
    } while (0)

/* Tries every fault, and prints what went wrong. Returns the number of trials that did. */
int sweep(const scenario *what);

/* Fills in/. */
void make_inputs(void);

/* The size of the recordings there. The last channel of in/probe.ap.bin is digital. */
enum {
    CHANNELS = 17,
    FRAMES = 300
};

#endif
