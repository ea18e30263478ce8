#include "formats/format.h"

#include "base/error.h"
#include "base/integer.h"

#include <string.h>

static const plait_format *const formats[] = {
    &plait_spikeglx_format,
    &plait_raw_format,
    &plait_audio_format,
};

plait_status plait_metadata_text(const plait_text *contents, const char **text) {
    *text = plait_text_string(contents);
    if (contents->length == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is empty");
    if (strlen(*text) != contents->length)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is binary data or UTF-16, and must be UTF-8");
    if (strncmp(*text, "\xEF\xBB\xBF", 3) == 0)
        *text += 3;
    return PLAIT_OK;
}

bool plait_has_extension(const char *path, const char *const *extensions) {
    while (*extensions && !plait_ends_with_ignoring_case(path, *extensions))
        extensions++;
    return *extensions != NULL;
}

plait_status plait_format_detect(const char *path, const plait_format **format,
                                 plait_location *location) {
    *format = NULL;
    for (size_t i = 0; i < PLAIT_COUNT(formats) && !*format; i++) {
        if (formats[i]->detect)
            PLAIT_TRY(formats[i]->detect(path, location));
        if (location->samples.length > 0)
            *format = formats[i];
    }
    if (!*format)
        plait_text_append(&location->samples, path);
    return plait_text_status(&location->samples);
}

plait_status plait_format_for_output(const char *path, const plait_format **format) {
    for (size_t i = 0; i < PLAIT_COUNT(formats); i++) {
        *format = formats[i];
        if (plait_has_extension(path, formats[i]->extensions))
            return PLAIT_OK;
    }
    plait_text known = {0};
    for (size_t i = 0; i < PLAIT_COUNT(formats); i++)
        for (const char *const *extension = formats[i]->extensions; *extension; extension++)
            plait_text_format(&known, " %s", *extension);
    plait_fail(PLAIT_ERROR_ARGUMENT, "cannot write '%s': its extension must be one of%s", path,
               plait_text_string(&known));
    plait_text_release(&known);
    return PLAIT_ERROR_ARGUMENT;
}
