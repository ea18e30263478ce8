#include "formats/output.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "recording/recording.h"

static plait_status check_name(const plait_writer_options *options, const char *path) {
    plait_path_kind kind = plait_path_inspect(path).kind;
    PLAIT_TRY(plait_recording_protect(options->source, path));
    if (kind == PLAIT_PATH_FOLDER || kind == PLAIT_PATH_SPECIAL)
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "cannot write '%s': it is %s", path,
                          kind == PLAIT_PATH_FOLDER ? "a folder" : "a device or a pipe");
    if (!options->force && plait_path_exists(path))
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "'%s' already exists: use --force to replace it",
                          path);
    return PLAIT_OK;
}

plait_status plait_output_add(plait_output *output, const char *path, plait_draft **draft) {
    PLAIT_TRY(check_name(&output->options, path));
    plait_output_file *files =
        plait_reallocate(output->files, output->file_count + 1, sizeof *files);
    if (!files)
        return PLAIT_ERROR_MEMORY;
    output->files = files;
    plait_output_file *file = &files[output->file_count++];
    *file = (plait_output_file){.path = plait_copy_string(path)};
    if (!file->path)
        return PLAIT_ERROR_MEMORY;
    if (draft) {
        PLAIT_TRY(plait_draft_create(path, &file->draft));
        *draft = file->draft;
    }
    return PLAIT_OK;
}

static plait_status publish_file(plait_output_file file, bool force) {
    if (file.draft)
        return plait_draft_publish(file.draft, force);
    return force ? plait_path_remove(file.path) : PLAIT_OK;
}

plait_status plait_output_publish(plait_output *output) {
    const plait_output_file *files = output->files;
    bool force = output->options.force;
    for (size_t i = 0; i < output->file_count; i++)
        if (files[i].draft)
            PLAIT_TRY(plait_draft_sync(files[i].draft));

    plait_error failure = {0};
    size_t tried = 0;
    while (tried < output->file_count && !failure.status)
        plait_error_keep(&failure, publish_file(files[tried++], force));
    /* Without force, the names so far were free, so taking them back loses nothing. */
    for (size_t i = 0; failure.status && !force && i + 1 < tried; i++)
        if (files[i].draft)
            plait_path_remove(files[i].path);
    return plait_error_raise(&failure);
}

void plait_output_release(plait_output *output) {
    for (size_t i = 0; i < output->file_count; i++) {
        plait_draft_release(output->files[i].draft);
        plait_free(output->files[i].path);
    }
    plait_free(output->files);
    plait_description_release(output->description);
}
