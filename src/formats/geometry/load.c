#include "formats/geometry/geometry.h"

#include "base/file.h"
#include "formats/format.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

plait_status plait_geometry_place(plait_description *description, plait_site site) {
    if (site.channel < 0 || site.channel >= description->channels)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it places channel %" PRId64 ", but the recording's are 0 to %d",
                          site.channel, description->channels - 1);
    plait_channel *channel = &description->columns[site.channel].channel;
    const char *fault = channel->kind != PLAIT_CHANNEL_SIGNAL
                            ? "though that is no electrode; channels count from 0"
                        : !isnan(channel->x)                     ? "twice"
                        : !isfinite(site.x) || !isfinite(site.y) ? "at no finite position"
                                                                 : NULL;
    if (fault)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it places channel %" PRId64 " (%s) %s", site.channel,
                          channel->name, fault);
    channel->x = site.x;
    channel->y = site.y;
    channel->shank = site.shank;
    channel->used &= site.used;
    return PLAIT_OK;
}

static plait_status parse(const char *path, const plait_text *contents,
                          plait_description *description) {
    if (plait_has_extension(path, (const char *const[]){".prb", ".mat", ".xlsx", ".npy", NULL}))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "a probe must be probeinterface's or Kilosort's JSON, or a CSV");
    const char *text = NULL;
    PLAIT_TRY(plait_metadata_text(contents, &text));
    if (text[strspn(text, " \t\r\n")] != '{' && !plait_ends_with_ignoring_case(path, ".json"))
        return plait_geometry_from_table(contents, description);
    json_t *json = NULL;
    PLAIT_TRY(plait_metadata_parse_json(contents, &json));
    plait_status status = plait_geometry_from_json(json, description);
    json_decref(json);
    return status;
}

static plait_status drop_unplaced(const char *path, plait_observer observer,
                                  plait_description *description) {
    int placed = 0, dropped = 0, first = 0;
    for (int i = description->channels - 1; i >= 0; i--) {
        plait_channel *channel = &description->columns[i].channel;
        placed += !isnan(channel->x);
        if (channel->kind == PLAIT_CHANNEL_SIGNAL && channel->used && isnan(channel->x)) {
            channel->used = false;
            dropped++;
            first = i;
        }
    }
    if (placed == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' places no channel", path);
    if (dropped > 0)
        plait_observer_warn(
            observer,
            "'%s' leaves %d of the channels without a position, and so unused; the first is %d",
            path, dropped, first);
    return PLAIT_OK;
}

plait_status plait_geometry_load(const char *path, plait_observer observer,
                                 plait_description *description) {
    for (int i = 0; i < description->channels; i++) {
        plait_channel *channel = &description->columns[i].channel;
        channel->x = channel->y = NAN;
        channel->shank = 0;
    }
    plait_text contents = {0};
    plait_status status = plait_file_load(path, PLAIT_METADATA_BYTES, &contents);
    if (status == PLAIT_OK)
        status = plait_metadata_blame(parse(path, &contents, description), path);
    plait_text_release(&contents);
    return status == PLAIT_OK ? drop_unplaced(path, observer, description) : status;
}
