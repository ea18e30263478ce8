/* Finding ElectricalSeries, and describing one. */
#include "formats/nwb/nwb.h"

#include "base/integer.h"
#include "base/memory.h"
#include "formats/array/element.h"
#include "formats/array/timing.h"
#include "formats/nwb/hdf5.h"
#include "recording/recording.h"

#include <math.h>
#include <string.h>

#define MICROVOLTS 1e6
#define USUAL_TABLE "/general/extracellular_ephys/electrodes"

/* Adds the group `name` as a stream if it is an ElectricalSeries. It is principal if it is under
 * acquisition/ and has no "LF" in its path. */
static plait_status add_if_electrical(const plait_hdf5 *file, const char *path, const char *name,
                                      plait_catalog *catalog) {
    json_t *type = NULL;
    plait_status status = plait_hdf5_load_list(file, name, "neurodata_type", &type);
    /* Match the ending only, since extensions give their subtypes such names. */
    if (status == PLAIT_OK &&
        plait_ends_with_ignoring_case(plait_list_string(type, 0), "ElectricalSeries")) {
        bool acquired = plait_starts_with(name, "acquisition/");
        status = plait_catalog_add(catalog,
                                   (plait_location){.samples = path,
                                                    .stream = name,
                                                    .principal = acquired && !strstr(name, "LF")});
    }
    json_decref(type);
    return status;
}

typedef struct listing {
    const char *path;
    plait_catalog *catalog;
} listing;

/* Adds each ElectricalSeries of a file to the catalog. The candidates are the groups, at any depth,
 * that have a member named "electrodes". */
static plait_status list_series(void *context) {
    const char *path = ((listing *)context)->path;
    plait_catalog *catalog = ((listing *)context)->catalog;
    int before = catalog->count;
    plait_hdf5 *file = NULL;
    json_t *names = json_array();
    plait_status status = plait_hdf5_open(path, &file);
    if (status == PLAIT_OK)
        status = plait_hdf5_find_parents(file, "electrodes", names);
    for (size_t i = 0; status == PLAIT_OK && i < json_array_size(names); i++)
        status = add_if_electrical(file, path, plait_list_string(names, i), catalog);
    if (status == PLAIT_OK && catalog->count == before)
        status = PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no ElectricalSeries");
    json_decref(names);
    plait_hdf5_close(file);
    return status;
}

plait_status plait_nwb_list(const char *path, plait_catalog *catalog) {
    listing job = {.path = path, .catalog = catalog};
    plait_status status = plait_hdf5_dry_run(path, list_series, &job);
    return plait_metadata_wrap_error(status == PLAIT_OK ? list_series(&job) : status, path);
}

typedef enum fact {
    CONVERSION,
    OFFSET,
    CHANNEL_CONVERSION,
    STARTING_TIME,
    RATE,
    ROWS,
    TABLE,
    /* From here on, they are columns of the table of electrodes. */
    IDS,
    NAMES,
    GROUPS,
    OFFSETS,
    SHIFTS,
    ACROSS,
    ALONG,
    FACT_COUNT
} fact;

static const struct {
    const char *member, *attribute;
} places[FACT_COUNT] = {
    [CONVERSION] = {"data", "conversion"},
    [OFFSET] = {"data", "offset"},
    [CHANNEL_CONVERSION] = {"channel_conversion", NULL},
    [STARTING_TIME] = {"starting_time", NULL},
    [RATE] = {"starting_time", "rate"},
    [ROWS] = {"electrodes", NULL},
    [TABLE] = {"electrodes", "table"},
    [IDS] = {"id", NULL},
    [NAMES] = {"channel_name", NULL},
    [GROUPS] = {"group_name", NULL},
    [OFFSETS] = {"offset", NULL},
    [SHIFTS] = {"inter_sample_shift", NULL},
    [ACROSS] = {"rel_x", NULL},
    [ALONG] = {"rel_y", NULL},
};

typedef struct series {
    const plait_location *location;
    const plait_open_options *options;
    plait_hdf5 *file;
    plait_text name; /* scratch space for the path of a member */
    json_t *facts[FACT_COUNT];
    json_t *shanks; /* each group's number, by its name */
    plait_recording *times;
    plait_timestamps timestamps;
    plait_description *description;
} series;

static plait_status name_member(series *self, const char *parent, const char *member) {
    plait_text_release(&self->name);
    plait_text_format(&self->name, "%s/%s", parent, member);
    return plait_text_status(&self->name);
}

static plait_status load_facts(series *self) {
    for (int i = 0; i < FACT_COUNT; i++) {
        const char *table =
            self->facts[TABLE] ? plait_list_string(self->facts[TABLE], 0) : USUAL_TABLE;
        PLAIT_TRY(name_member(self, i < IDS ? self->location->stream : table, places[i].member));
        PLAIT_TRY(plait_hdf5_load_list(self->file, self->name.data, places[i].attribute,
                                       &self->facts[i]));
        if (i > IDS && self->facts[i] &&
            json_array_size(self->facts[i]) != json_array_size(self->facts[IDS]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' does not have a value for each electrode",
                              self->name.data);
    }
    return PLAIT_OK;
}

static plait_status open_member(series *self, const char *member, plait_recording **recording) {
    PLAIT_TRY(name_member(self, self->location->stream, member));
    return plait_hdf5_open_samples(self->file, self->name.data, self->location->samples,
                                   self->options, recording);
}

static plait_status find_times(series *self) {
    plait_description *description = self->description;
    if (self->facts[STARTING_TIME]) {
        PLAIT_TRY(plait_metadata_rate(plait_list_number(self->facts[RATE], 0), &description->rate));
        return plait_timestamps_start_segment(description, 0,
                                              plait_list_number(self->facts[STARTING_TIME], 0));
    }
    PLAIT_TRY(open_member(self, "timestamps", &self->times));
    PLAIT_TRY(plait_timestamps_scan(self->times, description->frames, 0, &self->timestamps));
    PLAIT_TRY(plait_metadata_rate(self->timestamps.hertz, &description->rate));
    return plait_timestamps_apply(&self->timestamps, description, 0);
}

static plait_status number_shank(series *self, size_t row, int *shank) {
    const char *group = plait_list_string(self->facts[GROUPS], row);
    const json_t *known = json_object_get(self->shanks, group);
    *shank = known ? (int)json_integer_value(known) : (int)json_object_size(self->shanks);
    if (!known && json_object_set_new_nocheck(self->shanks, group, json_integer(*shank)) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the names of groups");
    return PLAIT_OK;
}

/* Describes a channel from its row in the table of electrodes, converting NWB's volts to
 * microvolts. The row's offset is used only if the series has none, and a position needs both x and
 * y. */
static plait_status describe_channel(series *self, size_t index) {
    const json_t *number = json_array_get(self->facts[ROWS], index);
    size_t row = (size_t)json_integer_value(number);
    if (!json_is_integer(number) || row >= json_array_size(self->facts[IDS]))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "channel %zu has no row in the table of electrodes",
                          index);
    plait_short_name name = plait_list_label(self->facts[self->facts[NAMES] ? NAMES : IDS], row);
    plait_channel channel = *plait_description_channel(self->description, (int)index);
    channel.name = name.text;
    channel.kind = plait_channel_kind_from_name(channel.name);
    channel.unit = "uV";
    channel.gain = plait_list_number_or(self->facts[CONVERSION], 0, 1) *
                   plait_list_number_or(self->facts[CHANNEL_CONVERSION], index, 1) * MICROVOLTS;
    double offset = plait_list_number_or(self->facts[OFFSET], 0, 0);
    channel.offset =
        MICROVOLTS * (offset != 0 ? offset : plait_list_number_or(self->facts[OFFSETS], row, 0));
    double shift = plait_list_number(self->facts[SHIFTS], row);
    channel.shift = isnan(shift) ? 0 : shift;
    double x = plait_list_number(self->facts[ACROSS], row);
    double y = plait_list_number(self->facts[ALONG], row);
    channel.x = isnan(y) ? NAN : x;
    channel.y = isnan(x) ? NAN : y;
    PLAIT_TRY(number_shank(self, row, &channel.shank));
    return plait_description_set_channel(self->description, (int)index, &channel);
}

/* The rate of the series `name` if it states one and has this one's first electrode; else 0. */
static plait_status find_sibling_rate(series *self, const char *name, double *hertz) {
    json_t *rate = NULL, *rows = NULL;
    PLAIT_TRY(name_member(self, name, places[RATE].member));
    plait_status status =
        plait_hdf5_load_list(self->file, self->name.data, places[RATE].attribute, &rate);
    if (status == PLAIT_OK)
        status = name_member(self, name, places[ROWS].member);
    if (status == PLAIT_OK && rate)
        status = plait_hdf5_load_list(self->file, self->name.data, NULL, &rows);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (json_equal(json_array_get(rows, i), json_array_get(self->facts[ROWS], 0)))
            *hertz = plait_list_number(rate, 0);
    json_decref(rows);
    json_decref(rate);
    return status;
}

/* Raises `*fastest` to the rate of each series of the same electrodes. */
static plait_status find_fastest_sibling(series *self, double *fastest) {
    json_t *names = json_array();
    plait_status status = plait_hdf5_find_parents(self->file, "electrodes", names);
    for (size_t i = 0; status == PLAIT_OK && i < json_array_size(names); i++) {
        double hertz = 0;
        status = find_sibling_rate(self, plait_list_string(names, i), &hertz);
        *fastest = fmax(*fastest, hertz);
    }
    json_decref(names);
    return status;
}

/* Whether the series is a Neuropixels 1.0 probe's recorded LF band, not an LFP computed later. */
static bool is_recorded_lf(const series *self) {
    const char *name = self->location->stream, *band = strstr(name, "LF");
    return plait_starts_with(name, "acquisition/") && band && band[2] != 'P' &&
           round(plait_fraction_to_double(self->description->rate) / 100) == 25;
}

/* Converts the shifts to this series' rate. The electrode table has one shift for all of an
 * electrode's series, in samples at the recorded rate. */
static plait_status rescale_shifts(series *self) {
    plait_description *description = self->description;
    plait_adc_cycle cycle = plait_shifts_find_cycle(description);
    double hertz = plait_fraction_to_double(description->rate), fastest = hertz;
    if (cycle == PLAIT_CYCLE_NP1_AP && is_recorded_lf(self)) {
        plait_shifts_multiply(description, (double)PLAIT_CYCLE_NP1_AP / PLAIT_CYCLE_NP1_LF);
    } else if (cycle != PLAIT_CYCLE_OTHER) {
        plait_shifts_lower(description, cycle);
    } else {
        PLAIT_TRY(find_fastest_sibling(self, &fastest));
        plait_shifts_multiply(description, hertz / fastest);
    }
    return PLAIT_OK;
}

static plait_status touch_member(series *self, const char *member) {
    PLAIT_TRY(name_member(self, self->location->stream, member));
    return plait_hdf5_touch_samples(self->file, self->name.data);
}

/* The dry run: makes every HDF5 call that opening and reading would. It frees nothing, as its
 * process then exits. */
static plait_status touch_series(void *context) {
    series *self = context;
    PLAIT_TRY(plait_hdf5_open(self->location->samples, &self->file));
    PLAIT_TRY(touch_member(self, "data"));
    PLAIT_TRY(load_facts(self));
    if (self->facts[SHIFTS])
        PLAIT_TRY(find_fastest_sibling(self, &(double){0}));
    PLAIT_TRY(plait_nwb_complete(self->file, self->location, self->options, NULL));
    return self->facts[STARTING_TIME] ? PLAIT_OK : touch_member(self, "timestamps");
}

/* Opens a series' samples, describes its channels and times, and restores whatever Plait stored
 * beside it. A dry run in a child process comes first, because a damaged file can crash HDF5. */
static plait_status open_series(series *self, plait_recording **recording) {
    PLAIT_TRY(plait_hdf5_dry_run(self->location->samples, touch_series, self));
    PLAIT_TRY(plait_hdf5_open(self->location->samples, &self->file));
    PLAIT_TRY(open_member(self, "data", recording));
    PLAIT_TRY(plait_description_copy(plait_recording_describe(*recording), &self->description));
    PLAIT_TRY(load_facts(self));
    size_t channels = (size_t)self->description->channels;
    const fact for_each_channel[] = {ROWS, CHANNEL_CONVERSION};
    for (size_t i = 0; i < PLAIT_COUNT(for_each_channel); i++) {
        const json_t *list = self->facts[for_each_channel[i]];
        if (list && json_array_size(list) != channels)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "'%s' has %zu channels on its second axis, but %zu in its %s",
                              self->location->stream, channels, json_array_size(list),
                              places[for_each_channel[i]].member);
    }
    for (size_t i = 0; i < channels; i++)
        PLAIT_TRY(describe_channel(self, i));
    PLAIT_TRY(find_times(self));
    if (plait_shifts_exist(self->description))
        PLAIT_TRY(rescale_shifts(self));
    PLAIT_TRY(plait_description_set_source(self->description, "nwb", NULL));
    plait_recording_redescribe(*recording, self->description);
    self->description = NULL;
    return plait_nwb_complete(self->file, self->location, self->options, recording);
}

plait_status plait_nwb_open(const plait_location *location, const plait_open_options *options,
                            plait_recording **recording) {
    series self = {.location = location, .options = options, .shanks = json_object()};
    plait_status status = open_series(&self, recording);
    for (int i = 0; i < FACT_COUNT; i++)
        json_decref(self.facts[i]);
    json_decref(self.shanks);
    plait_text_release(&self.name);
    plait_recording_release(self.times);
    plait_free(self.timestamps.stretches);
    plait_description_release(self.description);
    plait_hdf5_close(self.file);
    return plait_metadata_wrap_error(status, location->samples);
}
