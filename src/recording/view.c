/* Recordings that show some frames or some channels of another. */
#include "base/error.h"
#include "base/memory.h"
#include "recording/block.h"
#include "recording/events.h"
#include "recording/origin.h"
#include "recording/recording.h"

#include <string.h>

typedef struct selection {
    plait_recording *source;
    int64_t first_frame;
    int count; /* the length of `channels`; 0 keeps all channels */
    int channels[];
} selection;

typedef struct gathering {
    const selection *selection;
    plait_block frames;
} gathering;

static plait_status gather(void *context, plait_block piece, int64_t before) {
    const gathering *job = context;
    plait_block_gather(plait_block_frames(job->frames, before, piece.frames), piece,
                       job->selection->channels);
    return PLAIT_OK;
}

static plait_status read_selection(void *context, plait_range range, void *frames) {
    const selection *chosen = context;
    range.start += chosen->first_frame;
    range.stop += chosen->first_frame;
    if (chosen->count == 0)
        return plait_recording_read(chosen->source, range, frames);
    gathering job = {chosen, plait_block_packed(plait_recording_describe(chosen->source), frames,
                                                range.stop - range.start)};
    job.frames.channels = chosen->count;
    return plait_recording_read_pieces(chosen->source, range, gather, &job);
}

static plait_status list_events(void *context, plait_events *events) {
    const selection *chosen = context;
    plait_range range = {chosen->first_frame,
                         chosen->first_frame + plait_events_describe(events)->frames};
    plait_events *all = NULL;
    PLAIT_TRY(plait_recording_events(chosen->source, &all));
    plait_status status = plait_events_add_range(events, all, range, 0);
    plait_events_release(all);
    return status;
}

/* Creates a view of `source` that starts at `first_frame` and, if `channels` is not NULL, selects
 * those channels. The selection is noted in the view's origin. */
static plait_status create_view(plait_recording *source, const plait_description *description,
                                int64_t first_frame, const int *channels, int count,
                                plait_recording **view) {
    size_t list_bytes = (size_t)count * sizeof *channels;
    selection *chosen = plait_allocate(1, sizeof *chosen + list_bytes);
    if (!chosen)
        return PLAIT_ERROR_MEMORY;
    *chosen = (selection){source, first_frame, count};
    if (channels)
        memcpy(chosen->channels, channels, list_bytes);
    plait_status status =
        plait_recording_create_any(description,
                                   PLAIT_READER(.read = read_selection, .close = plait_free,
                                                .context = chosen, .concurrent = true),
                                   view);
    if (status == PLAIT_OK)
        status = plait_recording_add_source(*view, source);
    if (status == PLAIT_OK)
        status = plait_origin_note_view(*view, source, first_frame, channels);
    if (status == PLAIT_OK) {
        plait_recording_set_event_source(
            *view, (plait_event_source){.list = list_events, .context = chosen});
    } else {
        plait_recording_release(*view);
        *view = NULL;
    }
    return status;
}

plait_status plait_recording_view_all(plait_recording *recording, plait_recording **view) {
    return create_view(recording, plait_recording_describe(recording), 0, NULL, 0, view);
}

plait_status plait_recording_with_events(plait_recording *recording, const plait_events *events,
                                         plait_recording **view) {
    PLAIT_REQUIRE(recording && view);
    *view = NULL;
    plait_events *copy = NULL;
    if (events)
        PLAIT_TRY(plait_events_resample(events, plait_recording_describe(recording), &copy));
    plait_status status = plait_recording_view_all(recording, view);
    if (status == PLAIT_OK)
        plait_recording_set_events(*view, copy);
    else
        plait_events_release(copy);
    return status;
}

plait_status plait_recording_slice(plait_recording *recording, plait_range range,
                                   plait_recording **view) {
    *view = NULL;
    if (plait_recording_traits(recording).pipe)
        return plait_fail(PLAIT_ERROR_UNSUPPORTED, "a pipe has no slices: give its plan a range");
    plait_description *description = NULL;
    plait_status status = plait_description_copy(plait_recording_describe(recording), &description);
    if (status == PLAIT_OK)
        status = plait_description_slice(description, range);
    if (status == PLAIT_OK)
        status = create_view(recording, description, range.start, NULL, 0, view);
    plait_description_release(description);
    return status;
}

plait_status plait_recording_remap(plait_recording *recording, const int *channels, int count,
                                   plait_recording **view) {
    *view = NULL;
    plait_description *description = NULL;
    plait_status status = plait_description_copy(plait_recording_describe(recording), &description);
    if (status == PLAIT_OK)
        status = plait_description_remap(description, channels, count);
    if (status == PLAIT_OK)
        status = create_view(recording, description, 0, channels, count, view);
    plait_description_release(description);
    return status;
}
