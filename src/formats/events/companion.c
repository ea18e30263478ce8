#include "formats/events/companion.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "formats/events/file.h"
#include "recording/events.h"
#include "recording/observer.h"
#include "recording/recording.h"

static plait_status format_companion(plait_output *output, plait_text *text) {
    plait_text_append(text, PLAIT_EVENTS_HEADER "\n");
    plait_events_format_csv(output->events, text);
    PLAIT_TRY(plait_text_status(text));
    output->events_digest = plait_digest_format(plait_hash(text->data, text->length));
    return PLAIT_OK;
}

static plait_status write_companion(plait_output *output, const char *path, plait_text *text) {
    plait_draft *draft = NULL;
    PLAIT_TRY(format_companion(output, text));
    PLAIT_TRY(plait_output_add(output, path, &draft));
    return draft ? plait_draft_write(draft, 0, text->data, text->length) : PLAIT_OK;
}

/* Removes the older output's file of events. One that its record does not list is the user's own,
 * and stays. */
static plait_status clear_companion(plait_output *output, const char *path,
                                    plait_text *record_path) {
    if (!plait_path_exists(path))
        return PLAIT_OK;
    plait_text_format(record_path, "%s" PLAIT_RECORD_SUFFIX, output->path);
    PLAIT_TRY(plait_text_status(record_path));
    plait_record older = {0};
    bool listed =
        plait_record_load_head(record_path->data, &older) == PLAIT_OK && *older.events.text;
    plait_record_release(&older);
    return listed ? plait_output_add(output, path, NULL) : PLAIT_OK;
}

plait_status plait_events_add_companion(plait_output *output) {
    plait_text path = {0}, text = {0};
    plait_text_format(&path, "%s" PLAIT_EVENTS_SUFFIX, output->path);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK)
        status = output->events && !output->holds_events
                     ? write_companion(output, path.data, &text)
                     : clear_companion(output, path.data, &text);
    plait_text_release(&path);
    plait_text_release(&text);
    return status;
}

static plait_output_file *find_companion(const plait_output *output) {
    for (size_t i = 1; i < output->file_count; i++)
        if (plait_ends_with_ignoring_case(output->files[i].path, PLAIT_EVENTS_SUFFIX))
            return &output->files[i];
    return NULL;
}

plait_status plait_events_reserve_companion(plait_output *output) {
    if (find_companion(output))
        return PLAIT_OK;
    plait_text path = {0};
    plait_text_format(&path, "%s" PLAIT_EVENTS_SUFFIX, output->path);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK)
        status = plait_output_add(output, path.data, NULL);
    plait_text_release(&path);
    return status;
}

/* The new text is longer than any that the draft has, so it replaces all of that. */
plait_status plait_events_extend_companion(plait_output *output, const plait_events *events) {
    plait_output_file *file = find_companion(output);
    if (!file || plait_events_count(events) == 0)
        return PLAIT_OK;
    if (!output->events)
        PLAIT_TRY(plait_events_create(output->description, &output->events));
    PLAIT_TRY(plait_events_add_all(output->events, events));
    plait_events_sort(output->events);
    if (!file->draft)
        PLAIT_TRY(plait_draft_create_in(plait_workspace_folder(output->workspace), file->path,
                                        false, &file->draft));
    plait_text text = {0};
    plait_status status = format_companion(output, &text);
    if (status == PLAIT_OK)
        status = plait_draft_write(file->draft, 0, text.data, text.length);
    plait_text_release(&text);
    return status;
}

static plait_status list_companion(void *path, plait_events *events) {
    return plait_events_add_file(events, path);
}

static plait_status attach(plait_recording *recording, const char *path) {
    char *resolved = plait_path_resolve(path);
    if (!resolved)
        return PLAIT_ERROR_MEMORY;
    plait_recording_set_event_source(
        recording,
        (plait_event_source){.list = list_companion, .release = plait_free, .context = resolved});
    return plait_recording_add_file(recording, path);
}

plait_status plait_events_open_companion(plait_recording *recording, const char *path,
                                         const plait_record *record, plait_observer observer) {
    if (record && !*record->events.text)
        return PLAIT_OK;
    plait_text name = {0};
    plait_text_format(&name, "%s" PLAIT_EVENTS_SUFFIX, path);
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK && plait_path_exists(name.data))
        status = attach(recording, name.data);
    else if (status == PLAIT_OK && record)
        plait_observer_warn(observer, "'%s' is missing, so the recording has lost its events",
                            name.data);
    plait_text_release(&name);
    return status;
}
