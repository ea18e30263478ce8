/* The probe as Kilosort 4 loads it: lists of equal length, with an item per sorted channel. */
#include "formats/geometry/geometry.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/number.h"
#include "formats/metadata.h"
#include "recording/description.h"

#include <math.h>
#include <string.h>

static bool is_sorted(const plait_channel *channel) {
    return channel->kind == PLAIT_CHANNEL_SIGNAL && channel->used &&
           !isnan(channel->x + channel->y);
}

bool plait_geometry_has_kilosort(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (is_sorted(&description->columns[i].channel))
            return true;
    return false;
}

/* Formats the probe file. This text must never change, because verifying an old output generates it
 * again from the record and compares. */
static void format_probe(const plait_description *description, plait_text *text) {
    static const char *const keys[] = {"chanMap", "xc", "yc", "kcoords"};
    plait_text_append(text, "{\n");
    for (size_t key = 0; key < PLAIT_COUNT(keys); key++) {
        plait_text_format(text, "  \"%s\": [", keys[key]);
        for (int i = 0, listed = 0; i < description->channels; i++) {
            const plait_channel *channel = &description->columns[i].channel;
            double values[] = {i, channel->x, channel->y, channel->shank};
            if (is_sorted(channel))
                plait_text_format(text, "%s%s", listed++ ? ", " : "",
                                  plait_format_double(values[key]).text);
        }
        plait_text_append(text, "],\n");
    }
    plait_text_format(text, "  \"n_chan\": %d\n}\n", description->channels);
}

plait_status plait_geometry_compare_kilosort(const char *path, const plait_description *description,
                                             bool *same) {
    plait_text found = {0}, expected = {0};
    format_probe(description, &expected);
    plait_status status =
        expected.failed ? PLAIT_ERROR_MEMORY : plait_file_load(path, PLAIT_METADATA_BYTES, &found);
    *same = status == PLAIT_OK && found.length == expected.length &&
            strcmp(plait_text_string(&found), plait_text_string(&expected)) == 0;
    plait_text_release(&expected);
    plait_text_release(&found);
    return status;
}

plait_status plait_geometry_add_kilosort(plait_output *output) {
    bool placed = plait_geometry_has_kilosort(output->description);
    plait_text path = {0}, text = {0};
    plait_draft *draft = NULL;
    plait_text_format(&path, "%s" PLAIT_KILOSORT_SUFFIX, output->path);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK)
        status = plait_output_add(output, path.data, placed ? &draft : NULL);
    if (draft) {
        format_probe(output->description, &text);
        status = plait_text_status(&text);
    }
    if (draft && status == PLAIT_OK)
        status = plait_draft_write(draft, 0, text.data, text.length);
    plait_text_release(&path);
    plait_text_release(&text);
    return status;
}
