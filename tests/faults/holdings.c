#include "faults/scenario.h"

#include <stdlib.h>

plait_status open_device(holdings *held) {
    const char *chosen = getenv("PLAIT_DEVICE");
    return plait_device_open(chosen ? chosen : "cpu", PLAIT_DEVICE_OPTIONS(.threads = 2),
                             &held->device);
}

static void release_signal(holdings *held) {
    plait_live_release(held->live);
    plait_replay_release(held->replay);
    plait_assembly_release(held->assembly);
    for (size_t i = 0; i < PLAIT_COUNT(held->plans); i++) {
        plait_plan_release(held->plans[i]);
        plait_pipeline_release(held->pipelines[i]);
        plait_json_release(held->texts[i]);
    }
    plait_spec_release(held->spec);
    plait_writer_release(held->writer);
    plait_cursor_release(held->cursor);
    plait_mask_release(held->mask);
    for (size_t i = 0; i < PLAIT_COUNT(held->recordings); i++)
        plait_recording_release(held->recordings[i]);
    plait_catalog_release(held->catalog);
    plait_fft_release(held->fft);
}

void release_holdings(holdings *held) {
    release_signal(held);
    for (size_t i = 0; i < PLAIT_COUNT(held->leases); i++)
        plait_lease_release(held->leases[i]);
    plait_execution_pool_release(held->pool);
    plait_stream_pool_release(held->streams);
    plait_matmul_release(held->matmul);
    plait_kernel_release(held->kernel);
    for (size_t i = 0; i < PLAIT_COUNT(held->arrays); i++)
        plait_array_release(held->arrays[i]);
    plait_event_release(held->event);
    plait_stream_release(held->stream);
    plait_device_release(held->device);
    plait_shutdown();
    *held = (holdings){0};
}
