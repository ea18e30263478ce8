#include "formats/format.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"

#include <string.h>

const plait_format *const plait_formats[] = {
    &plait_openephys_format,
    &plait_mtscomp_format,
    &plait_spikeglx_format,
    &plait_brainvision_format,
    &plait_edf_format,
    &plait_raw_format,
    &plait_audio_format,
    &plait_npy_format,
    &plait_nwb_format,
    &plait_spikeinterface_format,
    &plait_spikeinterface_zarr_format,
    &plait_zarr_format,
    &plait_blackrock_format,
    &plait_intan_format,
    &plait_neuralynx_format,
    NULL,
};

bool plait_has_extension(const char *path, const char *const *extensions) {
    while (*extensions && !plait_ends_with_ignoring_case(path, *extensions))
        extensions++;
    return *extensions != NULL;
}

plait_status plait_find_partner(const char *path, const char *extension, plait_text *partner) {
    plait_text_release(partner);
    plait_text_format(partner, "%.*s%s", (int)(strrchr(path, '.') - path), path, extension);
    return plait_listing_respell(partner);
}

plait_status plait_list_by_extension(const char *folder, const char *const *extensions,
                                     plait_listing *paths) {
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(folder, &facts));
    if (facts.kind != PLAIT_PATH_FOLDER || plait_path_is_forbidden(folder))
        return PLAIT_OK;
    plait_status status = plait_listing_read(folder, paths);
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        char *name = paths->names[i];
        if (status == PLAIT_OK && *name != '.' && plait_has_extension(name, extensions)) {
            plait_text path = {0};
            plait_text_format(&path, "%s/%s", folder, name);
            status = plait_text_status(&path);
            paths->names[kept++] = path.data;
        }
        plait_free(name);
    }
    paths->count = kept;
    return status;
}

plait_status plait_format_for_output(const char *path, const plait_format **format) {
    for (const plait_format *const *each = plait_formats; *each; each++) {
        *format = *each;
        if ((*each)->extensions && plait_has_extension(path, (*each)->extensions))
            return PLAIT_OK;
    }
    plait_text known = {0};
    for (const plait_format *const *each = plait_formats; *each; each++)
        for (const char *const *extension = (*each)->extensions; extension && *extension;
             extension++)
            plait_text_format(&known, " %s", *extension);
    plait_fail(PLAIT_ERROR_ARGUMENT, "cannot write '%s': its extension must be one of%s", path,
               plait_text_string(&known));
    plait_text_release(&known);
    return PLAIT_ERROR_ARGUMENT;
}
