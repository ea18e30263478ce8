#include "formats/spikeglx/run.h"

#include "base/error.h"
#include "base/path.h"
#include "formats/spikeglx/spikeglx.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    HIGHPASS_FIELD = 5 /* in the imroTbl's row for a channel of a 1.0 probe */
};

/* Takes a prefix and the digits after it. */
static bool take_number(const char **text, const char *prefix, int64_t *number) {
    if (!plait_starts_with(*text, prefix) || !plait_is_digit((*text)[strlen(prefix)]))
        return false;
    char *end = NULL;
    *number = strtoll(*text + strlen(prefix), &end, 10);
    *text = end;
    return true;
}

bool plait_spikeglx_parse_name(const char *name, plait_spikeglx_name *parts) {
    for (const char *start = name; (start = strstr(start, "_g")); start++) {
        *parts = (plait_spikeglx_name){.run_length = (size_t)(start - name), .ending = start};
        if (take_number(&parts->ending, "_g", &parts->gate) &&
            take_number(&parts->ending, "_t", &parts->trigger) && *parts->ending == '.')
            return true;
    }
    return false;
}

static const char *get_text(const plait_meta *meta, const char *key) {
    const char *text = plait_meta_get(meta, key);
    return text ? text : "";
}

/* A name may be used again for another run, so the day is part of a run's identity. */
static void read_names(const plait_meta *meta, plait_acquisition *found) {
    const char *name = plait_path_name(get_text(meta, "fileName"));
    const char *created = get_text(meta, "fileCreateTime"), *serial = get_text(meta, "imDatPrb_sn");
    const char *probe = strstr(name, ".imec");
    plait_spikeglx_name parts;
    if (plait_spikeglx_parse_name(name, &parts)) {
        snprintf(found->run, sizeof found->run, "%.10s %.*s", created, (int)parts.run_length, name);
        found->gate = parts.gate;
        found->trigger = parts.trigger;
    }
    snprintf(found->created, sizeof found->created, "%s", created);
    if (strcmp(serial, "0") != 0)
        snprintf(found->serial, sizeof found->serial, "%s", serial);
    if (probe)
        snprintf(found->probe, sizeof found->probe, "%.*s", (int)strcspn(probe + 1, "."),
                 probe + 1);
}

plait_status plait_spikeglx_identify(plait_recording *recording) {
    const plait_description *description = plait_recording_describe(recording);
    if (!plait_spikeglx_has_meta(description))
        return PLAIT_OK;
    plait_meta meta = {0};
    plait_meta_table table = {0};
    plait_traits traits = plait_recording_traits(recording);
    plait_status status = plait_meta_parse(description->header, &meta);
    if (status == PLAIT_OK) {
        read_names(&meta, &traits.acquisition);
        status = plait_meta_table_read(&meta, "imroTbl", &table);
    }
    /* A probe that has an LF band filters its AP band, unless that was turned off. */
    if (status == PLAIT_OK && plait_meta_field(get_text(&meta, "acqApLfSy"), 1) > 0)
        traits.acquisition.lacks_low_band =
            table.row_count == 0 || plait_meta_field(table.rows[0], HIGHPASS_FIELD) != 0;
    plait_recording_set_traits(recording, traits);
    plait_meta_table_release(&table);
    plait_meta_release(&meta);
    return status == PLAIT_ERROR_MEMORY ? status : PLAIT_OK;
}
