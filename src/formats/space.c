/* Whether outputs will fit on their disks. */
#include "formats/output.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/path.h"
#include "base/space.h"
#include "formats/record.h"
#include "recording/description.h"

/* The disk space that these frames will take; 0 if that is unknown, or if no file is written. */
static int64_t count_bytes(const plait_output *output, plait_range frames) {
    if (!output->draft || output->compressed || frames.stop == PLAIT_UNKNOWN_FRAMES)
        return 0;
    return (frames.stop - frames.start) *
           (int64_t)plait_description_frame_bytes(output->description);
}

/* Adds the space that the output still needs. A resumed draft has some of it already. */
static plait_status add_missing_bytes(const plait_output *output, int64_t *bytes) {
    int64_t all = count_bytes(output, (plait_range){0, output->description->frames});
    int64_t present = 0;
    if (all > 0 && output->resumed)
        PLAIT_TRY(plait_record_measure(output->resumed, &present));
    *bytes += plait_clamp(all - present, 0, INT64_MAX - *bytes);
    return PLAIT_OK;
}

/* Checks the limit on file size. In a folder, each segment is a separate file. */
static plait_status check_limit(const plait_output *output) {
    const plait_description *description = output->description;
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_range frames = description->segments[i].frames;
        frames.start = output->files->folder ? frames.start : 0;
        PLAIT_TRY(plait_space_check_limit(count_bytes(output, frames), output->path));
    }
    return PLAIT_OK;
}

static uint64_t find_disk(const plait_output *output) {
    return plait_path_inspect(plait_workspace_folder(output->workspace)).device;
}

plait_status plait_outputs_check_space(plait_output *const *outputs, int count) {
    for (int i = 0; i < count; i++) {
        const plait_output *output = outputs[i];
        int64_t bytes = 0;
        if (!output->workspace)
            continue;
        for (int j = 0; j <= i; j++)
            if (outputs[j]->workspace && find_disk(outputs[j]) == find_disk(output))
                PLAIT_TRY(add_missing_bytes(outputs[j], &bytes));
        PLAIT_TRY(check_limit(output));
        PLAIT_TRY(
            plait_space_check_free(plait_workspace_folder(output->workspace), bytes, output->path));
    }
    return PLAIT_OK;
}
