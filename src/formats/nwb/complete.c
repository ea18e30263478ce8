/* Reading what Plait adds to an ElectricalSeries: the channels that are no electrodes, the facts
 * that NWB has no place for, and the events. */
#include "formats/nwb/nwb.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/element.h"
#include "formats/array/merge.h"
#include "formats/placement.h"
#include "recording/description_json.h"
#include "recording/events.h"
#include "recording/json.h"
#include "recording/recording.h"

#include <math.h>
#include <string.h>

enum {
    OTHER_CACHE_BYTES = 2 << 20 /* for a series of one channel */
};

typedef enum fact {
    DESCRIPTION,
    SERIES,
    START,
    /* From here on, they are columns of the table of events. */
    ONSETS,
    ENDS,
    LINES,
    VALUES,
    TEXTS,
    FACT_COUNT
} fact;

static const char *const names[FACT_COUNT] = {
    [DESCRIPTION] = PLAIT_NWB_DESCRIPTION,
    [SERIES] = PLAIT_NWB_CHANNEL_SERIES,
    [START] = PLAIT_NWB_START,
    [ONSETS] = PLAIT_NWB_EVENTS "/start_time",
    [ENDS] = PLAIT_NWB_EVENTS "/stop_time",
    [LINES] = PLAIT_NWB_EVENTS "/line",
    [VALUES] = PLAIT_NWB_EVENTS "/value",
    [TEXTS] = PLAIT_NWB_EVENTS "/text",
};

typedef struct completion {
    const plait_hdf5 *file;
    const plait_location *location;
    plait_open_options options; /* for the other series */
    json_t *facts[FACT_COUNT], *json;
    plait_description *whole;
    plait_recording **parts; /* the electrodes, and then each other channel */
    int *channels;
    int count; /* of the parts */
    plait_placement placement;
    plait_events *events;
} completion;

/* Loads Plait's own attributes of the series. The columns of its table of events are loaded only if
 * the series has Plait's description and the file has that table. */
static plait_status load_facts(completion *self) {
    for (int i = 0; i < ONSETS; i++)
        PLAIT_TRY(
            plait_hdf5_load_list(self->file, self->location->stream, names[i], &self->facts[i]));
    json_t *tables = json_array();
    plait_status status = self->facts[DESCRIPTION]
                              ? plait_hdf5_find_parents(self->file, "start_time", tables)
                              : PLAIT_OK;
    for (size_t table = 0; table < json_array_size(tables); table++)
        if (strcmp(plait_list_string(tables, table), &PLAIT_NWB_EVENTS[1]) == 0)
            for (int i = ONSETS; status == PLAIT_OK && i < FACT_COUNT; i++)
                status = plait_hdf5_load_list(self->file, names[i], NULL, &self->facts[i]);
    json_decref(tables);
    return status;
}

/* A NULL `part` only rehearses. */
static plait_status open_other(const completion *self, const char *series, plait_recording **part) {
    plait_text name = {0};
    plait_text_format(&name, "%s/data", series);
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK)
        status = part ? plait_hdf5_open_samples(self->file, name.data, self->location->samples,
                                                &self->options, part)
                      : plait_hdf5_touch_samples(self->file, name.data);
    plait_text_release(&name);
    if (status == PLAIT_OK && part && plait_recording_describe(*part)->channels != 1)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' has more than one channel", series);
    return status;
}

/* Where another program has since corrected an electrode's gain or position, NWB's own fields hold.
 */
static void take_corrections(plait_channel *own, const plait_channel *stated) {
    if (strcmp(own->unit, stated->unit) == 0 &&
        !(fabs(stated->gain / own->gain - 1) < 1e-9 &&
          fabs(stated->offset - own->offset) <= 1e-9 * fabs(own->offset))) {
        own->gain = stated->gain;
        own->offset = stated->offset;
    }
    own->x = stated->x;
    own->y = stated->y;
}

/* Collects the parts to merge: the electrodes, and then a series for each other channel.
 * `self->channels` maps the parts' channels, in that order, to those of the whole recording. An
 * empty series name marks an electrode. */
static plait_status open_parts(completion *self, plait_recording *electrodes) {
    const plait_description *stated = plait_recording_describe(electrodes);
    int all = self->whole->channels, first = 0;
    self->parts = plait_allocate((size_t)all + 1, sizeof(plait_recording *));
    self->channels = plait_allocate((size_t)all, sizeof *self->channels);
    if (!self->parts || !self->channels)
        return PLAIT_ERROR_MEMORY;
    self->parts[self->count++] = plait_recording_retain(electrodes);
    for (int i = 0; i < all; i++) {
        const char *series = plait_list_string(self->facts[SERIES], (size_t)i);
        int place = *series ? stated->channels + self->count - 1 : first++;
        if (all < stated->channels || place >= (*series ? all : stated->channels))
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "its " PLAIT_NWB_CHANNEL_SERIES " does not match its electrodes");
        self->channels[place] = i;
        if (*series)
            PLAIT_TRY(open_other(self, series, &self->parts[self->count++]));
        else
            take_corrections(&self->whole->columns[i].channel, &stated->columns[place].channel);
    }
    return PLAIT_OK;
}

/* Converts the table of events from seconds to sample periods. Each event is placed relative to the
 * last segment that starts before it, to within half a sample. */
static plait_status read_events(completion *self) {
    PLAIT_TRY(plait_placement_create(self->whole, &self->placement));
    PLAIT_TRY(plait_events_create(self->whole, &self->events));
    double rate = self->placement.rate;
    int64_t segment = 0; /* the events are in order */
    for (size_t i = 0; i < json_array_size(self->facts[ONSETS]); i++) {
        double onset = plait_list_number(self->facts[ONSETS], i);
        double periods = (onset - plait_list_number(self->facts[START], 0)) * rate;
        while (segment + 1 < self->whole->segment_count &&
               periods >= self->placement.starts[segment + 1] - 0.5)
            segment++;
        plait_marker marker = {.sample = self->whole->segments[segment].frames.start,
                               .remainder = periods - self->placement.starts[segment],
                               .duration =
                                   fmax(plait_list_number(self->facts[ENDS], i) - onset, 0) * rate,
                               .value = plait_list_number_or(self->facts[VALUES], i, 0),
                               .line = plait_list_string(self->facts[LINES], i),
                               .text = plait_list_string(self->facts[TEXTS], i)};
        PLAIT_TRY(plait_events_add(self->events, &marker));
    }
    return PLAIT_OK;
}

/* Replaces `*recording`, which has only the electrodes, by the whole recording that Plait wrote:
 * its stored description, its other channels merged back in, and its events. */
static plait_status complete(completion *self, plait_recording **recording) {
    PLAIT_TRY(plait_json_parse(plait_list_string(self->facts[DESCRIPTION], 0), &self->json));
    PLAIT_TRY(plait_description_from_json(self->json, &self->whole));
    PLAIT_TRY(plait_description_set_source(self->whole, "nwb", NULL));
    PLAIT_TRY(open_parts(self, *recording));
    PLAIT_TRY(read_events(self));
    plait_recording_release(*recording);
    *recording = NULL;
    PLAIT_TRY(plait_merge_open(&(plait_merge){.whole = self->whole,
                                              .parts = self->parts,
                                              .count = self->count,
                                              .channels = self->channels},
                               recording));
    plait_recording_set_events(*recording, self->events);
    self->events = NULL;
    return PLAIT_OK;
}

static plait_status rehearse(const completion *self) {
    for (size_t i = 0; i < json_array_size(self->facts[SERIES]); i++)
        if (*plait_list_string(self->facts[SERIES], i))
            PLAIT_TRY(open_other(self, plait_list_string(self->facts[SERIES], i), NULL));
    return PLAIT_OK;
}

plait_status plait_nwb_complete(const plait_hdf5 *file, const plait_location *location,
                                const plait_open_options *options, plait_recording **recording) {
    completion self = {.file = file, .location = location, .options = *options};
    self.options.threads = 1;
    self.options.memory =
        plait_min(options->memory > 0 ? options->memory : INT64_MAX, OTHER_CACHE_BYTES);
    plait_status status = load_facts(&self);
    if (status == PLAIT_OK && self.facts[DESCRIPTION])
        status = recording ? complete(&self, recording) : rehearse(&self);
    for (int i = 0; i < FACT_COUNT; i++)
        json_decref(self.facts[i]);
    for (int i = 0; i < self.count; i++)
        plait_recording_release(self.parts[i]);
    json_decref(self.json);
    plait_free(self.parts);
    plait_free(self.channels);
    plait_placement_release(&self.placement);
    plait_events_release(self.events);
    plait_description_release(self.whole);
    return status;
}
