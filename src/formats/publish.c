/* Publishing outputs as one transaction: either all files get their final names, or none does. */
#include "formats/output.h"

#include "base/error.h"
#include "base/path.h"

static plait_status sync_files(const plait_output *output) {
    for (size_t i = 0; i < output->file_count; i++)
        if (output->files[i].draft)
            PLAIT_TRY(plait_draft_sync(output->files[i].draft));
    return PLAIT_OK;
}

/* Old sidecars are moved away first, so that a crash cannot leave them beside new samples. */
static plait_status publish_files(plait_output *output) {
    bool force = output->options.force;
    for (size_t i = output->file_count; force && i-- > 0;) {
        plait_output_file *file = &output->files[i];
        /* Never replace a folder that has appeared under a file's name during the run. */
        if (file->folder || plait_path_inspect(file->path).kind != PLAIT_PATH_FOLDER)
            PLAIT_TRY(plait_backup_create(file->path, i > 0, &file->older));
    }
    for (size_t i = 0; i < output->file_count; i++) {
        plait_output_file *file = &output->files[i];
        if (file->draft)
            PLAIT_TRY(plait_draft_publish(file->draft, force));
        file->published = file->draft != NULL;
    }
    return output->workspace ? plait_path_sync_name(output->files->path) : PLAIT_OK;
}

static void roll_back(plait_output *output) {
    for (size_t i = output->file_count; i-- > 0;)
        if (output->files[i].published)
            plait_draft_retract(output->files[i].draft);
    for (size_t i = 0; i < output->file_count; i++)
        plait_backup_restore(output->files[i].path, &output->files[i].older);
}

static void discard_backups(plait_output *output) {
    for (size_t i = 0; i < output->file_count; i++)
        plait_backup_discard(&output->files[i].older);
}

plait_status plait_outputs_publish(plait_output *const *outputs, int count) {
    for (int i = 0; i < count; i++)
        PLAIT_TRY(sync_files(outputs[i]));
    plait_status status = PLAIT_OK;
    for (int i = 0; i < count && status == PLAIT_OK; i++)
        status = publish_files(outputs[i]);
    for (int i = 0; i < count; i++)
        (status == PLAIT_OK ? discard_backups : roll_back)(outputs[i]);
    return status;
}
