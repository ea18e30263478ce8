#include "formats/array/folder.h"

#include "base/path.h"
#include "formats/metadata.h"

plait_status plait_folder_load_json(const char *folder, const char *const *names, json_t **json) {
    *json = NULL;
    plait_status status = PLAIT_OK;
    for (; *names && !*json && status == PLAIT_OK; names++) {
        plait_text path = {0};
        plait_text_format(&path, "%s/%s", folder, *names);
        status = plait_text_status(&path);
        if (status == PLAIT_OK && plait_path_exists(path.data))
            status = plait_metadata_load_json(path.data, json);
        if (status == PLAIT_ERROR_NOT_FOUND && plait_path_is_absent(path.data))
            status = PLAIT_OK; /* plait_path_exists gave true only because of an I/O error */
        plait_text_release(&path);
    }
    return status;
}
