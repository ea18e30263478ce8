/* The objects of NWB's schema that describe a recording: its electrodes, series and events. */
#include "formats/nwb/write.h"

#include "base/error.h"
#include "base/integer.h"
#include "formats/nwb/nwb.h"
#include "recording/description.h"
#include "recording/description_json.h"
#include "recording/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define DEVICE "/general/devices/device"
#define EPHYS "/general/extracellular_ephys"
#define ELECTRODES EPHYS "/electrodes"
#define SERIES "/acquisition/ElectricalSeries"

typedef struct object_name {
    char text[160];
} object_name;

static json_t *describe(const char *space, const char *type, const char *description) {
    return plait_json_set(plait_nwb_type(space, type), "description", json_string(description));
}

static json_t *make_real(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *count_up(int64_t count) {
    json_t *list = json_array();
    for (int64_t i = 0; i < count; i++)
        list = plait_json_append(list, json_integer(i));
    return list;
}

typedef struct table_column {
    const char *name, *description;
    bool omitted;
} table_column;

typedef struct table {
    const char *name, *type, *description;
    int64_t rows;
    const table_column *columns; /* ends with an entry whose name is NULL */
    json_t *(*make_cell)(const plait_nwb_contents *contents, int64_t row, int column);
} table;

/* Adds an HDMF DynamicTable: a group with `colnames`, an `id` dataset and a dataset for each
 * column. */
static void add_table(const plait_nwb_contents *contents, table self) {
    json_t *names = json_array();
    for (const table_column *each = self.columns; each->name; each++)
        names = each->omitted ? names : plait_json_append(names, json_string(each->name));
    plait_builder_add_group(
        contents->builder, self.name,
        plait_json_set(describe("core", self.type, self.description), "colnames", names));
    plait_builder_add_dataset(contents->builder, self.name, "id", count_up(self.rows),
                              plait_nwb_type("hdmf-common", "ElementIdentifiers"));
    for (int i = 0; self.columns[i].name; i++) {
        if (self.columns[i].omitted)
            continue;
        json_t *cells = json_array();
        for (int64_t row = 0; row < self.rows; row++)
            cells = plait_json_append(cells, self.make_cell(contents, row, i));
        plait_builder_add_dataset(
            contents->builder, self.name, self.columns[i].name, cells,
            describe("hdmf-common", "VectorData", self.columns[i].description));
    }
}

static const plait_channel *find_channel(const plait_nwb_contents *contents, int part,
                                         int64_t index) {
    return plait_description_channel(contents->output->description,
                                     contents->layout.parts[part].channels[index]);
}

static const char *find_fact(const plait_nwb_contents *contents, const char *key) {
    const char *given = plait_metadata_string(contents->session.facts, key);
    return *given ? given : "unknown";
}

static object_name name_group(int shank) {
    object_name name;
    snprintf(name.text, sizeof name.text, EPHYS "/shank%d", shank);
    return name;
}

enum {
    LOCATION,
    GROUP,
    GROUP_NAME,
    CHANNEL_NAME,
    ACROSS,
    ALONG,
    SHIFT,
    QUALITY,
    ELECTRODE_COLUMNS
};

/* SpikeInterface takes the names for identifiers. */
static json_t *make_name(const plait_nwb_contents *contents, int64_t row) {
    plait_text name = {0};
    plait_channel_append_unique_name(contents->output->description,
                                     contents->layout.parts->channels[row], &name);
    json_t *cell = name.failed ? NULL : json_string(plait_text_string(&name));
    plait_text_release(&name);
    return cell;
}

static json_t *make_electrode_cell(const plait_nwb_contents *contents, int64_t row, int column) {
    const plait_channel *channel = find_channel(contents, 0, row);
    switch (column) {
    case LOCATION:
        return json_string(find_fact(contents, "location"));
    case GROUP:
        return json_pack("{s:s}", "path", name_group(channel->shank).text);
    case GROUP_NAME:
        return json_sprintf("shank%d", channel->shank);
    case CHANNEL_NAME:
        return make_name(contents, row);
    case ACROSS:
        return make_real(channel->x);
    case ALONG:
        return make_real(channel->y);
    case SHIFT:
        return make_real(channel->shift);
    default:
        return json_string(channel->used ? "good" : "bad");
    }
}

static bool starts_shank(const plait_nwb_contents *contents, int row) {
    for (int earlier = row; earlier-- > 0;)
        if (find_channel(contents, 0, earlier)->shank == find_channel(contents, 0, row)->shank)
            return false;
    return true;
}

static void add_shank(const plait_nwb_contents *contents, int shank) {
    object_name name = name_group(shank);
    plait_builder_add_group(
        contents->builder, name.text,
        plait_json_set(describe("core", "ElectrodeGroup", "The electrodes of one shank"),
                       "location", json_string(find_fact(contents, "location"))));
    plait_builder_add_link(contents->builder, name.text, "device", DEVICE);
}

/* Adds the device, an electrode group for each shank, and the electrodes table. The columns for
 * position, ADC shift and quality are omitted if they would carry no information. */
void plait_nwb_add_electrodes(const plait_nwb_contents *contents) {
    plait_builder_add_group(contents->builder, "/general", json_object());
    plait_builder_add_group(contents->builder, "/general/devices", json_object());
    plait_builder_add_group(contents->builder, DEVICE,
                            describe("core", "Device", find_fact(contents, "device")));
    plait_builder_add_group(contents->builder, EPHYS, json_object());
    bool placed = false, shifted = false, all_used = true;
    for (int row = 0; row < contents->layout.parts->count; row++) {
        const plait_channel *channel = find_channel(contents, 0, row);
        placed |= !isnan(channel->x);
        shifted |= channel->shift != 0;
        all_used &= channel->used;
        if (starts_shank(contents, row))
            add_shank(contents, channel->shank);
    }
    const table_column columns[ELECTRODE_COLUMNS + 1] = {
        [LOCATION] = {"location", "Where in the subject the electrode is", false},
        [GROUP] = {"group", "The electrode's shank", false},
        [GROUP_NAME] = {"group_name", "The name of the electrode's shank", false},
        [CHANNEL_NAME] = {"channel_name", "The recorder's name for the channel", false},
        [ACROSS] = {"rel_x", "Micrometres across the probe", !placed},
        [ALONG] = {"rel_y", "Micrometres along the probe", !placed},
        [SHIFT] = {"inter_sample_shift", "How late the channel is sampled, in samples", !shifted},
        [QUALITY] = {"quality", "Bad for a reference site, or a channel marked as bad", all_used},
    };
    add_table(contents, (table){.name = ELECTRODES,
                                .type = "ElectrodesTable",
                                .description = "The recorded electrodes",
                                .rows = contents->layout.parts->count,
                                .columns = columns,
                                .make_cell = make_electrode_cell});
}

enum {
    START_TIME,
    STOP_TIME,
    LINE,
    VALUE,
    TEXT,
    EVENT_COLUMNS
};

static json_t *make_event_cell(const plait_nwb_contents *contents, int64_t row, int column) {
    const plait_marker *event = plait_events_get(contents->output->events, row);
    double start = contents->start +
                   plait_placement_seconds(&contents->placement, event->sample, event->remainder);
    switch (column) {
    case START_TIME:
        return make_real(start);
    case STOP_TIME:
        return make_real(start + event->duration / contents->placement.rate);
    case LINE:
        return json_string(event->line);
    case VALUE:
        return make_real(event->value);
    default:
        return json_string(event->text);
    }
}

void plait_nwb_add_events(const plait_nwb_contents *contents) {
    static const table_column columns[EVENT_COLUMNS + 1] = {
        [START_TIME] = {"start_time", "When the event starts, in seconds", false},
        [STOP_TIME] = {"stop_time", "When the event ends, in seconds", false},
        [LINE] = {"line", "The channel, bit or list that the event comes from", false},
        [VALUE] = {"value", "A trigger's code; 1 for a rise and 0 for a fall", false},
        [TEXT] = {"text", "The text of a message or an annotation", false},
    };
    int64_t count = plait_events_count(contents->output->events);
    if (count == 0)
        return;
    plait_builder_add_group(contents->builder, "/intervals", json_object());
    add_table(contents, (table){.name = PLAIT_NWB_EVENTS,
                                .type = "TimeIntervals",
                                .description = "Pulses, trigger codes, messages and annotations",
                                .rows = count,
                                .columns = columns,
                                .make_cell = make_event_cell});
}

/* NWB's units are SI's base units, so a voltage is in volts. */
static plait_channel convert_to_base_unit(const plait_channel *channel) {
    plait_channel converted = *channel;
    if (plait_metadata_to_microvolts(&converted)) {
        converted.gain /= 1e6;
        converted.offset /= 1e6;
        converted.unit = "volts";
    }
    return converted;
}

static json_t *describe_data(plait_channel scale) {
    return json_pack("{s:f, s:f, s:f, s:s}", "conversion", scale.gain, "offset", scale.offset,
                     "resolution", -1.0, "unit", *scale.unit ? scale.unit : "n/a");
}

static void add_starting_time(const plait_nwb_contents *contents, const char *series) {
    plait_builder_add_dataset(
        contents->builder, series, "starting_time", json_real(contents->start),
        json_pack("{s:f, s:s}", "rate", contents->placement.rate, "unit", "seconds"));
}

void plait_nwb_add_electrical_series(const plait_nwb_contents *contents, plait_builder_array *data,
                                     plait_builder_array *timestamps) {
    plait_builder *builder = contents->builder;
    int count = contents->layout.parts->count;
    plait_channel common = convert_to_base_unit(find_channel(contents, 0, 0));
    json_t *gains = json_array();
    bool same_gain = true, in_volts = true;
    for (int i = 0; i < count; i++) {
        plait_channel channel = convert_to_base_unit(find_channel(contents, 0, i));
        same_gain &= channel.gain == common.gain;
        in_volts &= strcmp(channel.unit, "volts") == 0;
        gains = plait_json_append(gains, json_real(channel.gain));
    }
    common.gain = same_gain ? common.gain : 1;
    common.unit = "volts"; /* the schema allows no other */
    plait_builder_add_group(builder, "/acquisition", json_object());
    plait_builder_add_group(
        builder, SERIES,
        describe("core", "ElectricalSeries",
                 in_volts ? "The samples of the electrodes"
                          : "The samples of the electrodes, not all of which are known in volts"));
    plait_builder_add_array(builder, SERIES, "data", data, describe_data(common));
    if (same_gain)
        json_decref(gains);
    else
        plait_builder_add_dataset(builder, SERIES, "channel_conversion", gains,
                                  json_pack("{s:i}", "axis", 1));
    plait_builder_add_dataset(
        builder, SERIES, "electrodes", count_up(count),
        plait_json_set(describe("hdmf-common", "DynamicTableRegion", "All of the electrodes"),
                       "table", json_pack("{s:s}", "path", ELECTRODES)));
    if (timestamps)
        plait_builder_add_array(builder, SERIES, "timestamps", timestamps,
                                json_pack("{s:i, s:s}", "interval", 1, "unit", "seconds"));
    else
        add_starting_time(contents, SERIES);
}

/* The channel's index keeps the name unique. NWB's names have no slashes or colons. */
static object_name name_other_series(const plait_nwb_contents *contents, int index) {
    object_name name;
    int start = snprintf(name.text, sizeof name.text, "/acquisition/channel%d_",
                         contents->layout.parts[1].channels[index]);
    snprintf(name.text + start, sizeof name.text - (size_t)start, "%.64s",
             find_channel(contents, 1, index)->name);
    for (char *at = name.text + start; *at; at++)
        if (strchr("/\\:", *at) || (unsigned char)*at > '~')
            *at = '_';
    return name;
}

/* Adds the TimeSeries of a channel that is not among the electrodes. If there are gaps, it links to
 * the ElectricalSeries' timestamps instead of storing its own. */
void plait_nwb_add_other_series(const plait_nwb_contents *contents, int index,
                                plait_builder_array *data) {
    static const char *const descriptions[] = {
        [PLAIT_CHANNEL_SIGNAL] = "An electrode that is not used, such as a reference site",
        [PLAIT_CHANNEL_AUX] = "An analogue input",
        [PLAIT_CHANNEL_DIGITAL] = "A digital input: bits, or trigger codes"};
    const plait_channel *channel = find_channel(contents, 1, index);
    object_name name = name_other_series(contents, index);
    plait_builder_add_group(contents->builder, name.text,
                            describe("core", "TimeSeries", descriptions[channel->kind]));
    plait_builder_add_array(contents->builder, name.text, "data", data,
                            describe_data(convert_to_base_unit(channel)));
    if (contents->placement.has_gaps)
        plait_builder_add_link(contents->builder, name.text, "timestamps", SERIES "/timestamps");
    else
        add_starting_time(contents, name.text);
}

plait_status plait_nwb_add_description(const plait_nwb_contents *contents) {
    plait_text text = {0};
    plait_description_append_json(contents->output->description, "", &text);
    json_t *series = json_array();
    for (int i = 0, next = 0; i < contents->output->description->channels; i++) {
        plait_folder_part others = contents->layout.parts[1];
        bool is_other = next < others.count && others.channels[next] == i;
        series = plait_json_append(
            series, json_string(is_other ? name_other_series(contents, next++).text : ""));
    }
    plait_builder_add_attributes(contents->builder, SERIES,
                                 json_pack("{s:o, s:s, s:f}", PLAIT_NWB_CHANNEL_SERIES, series,
                                           PLAIT_NWB_DESCRIPTION, text.failed ? NULL : text.data,
                                           PLAIT_NWB_START, contents->start));
    plait_text_release(&text);
    return plait_builder_status(contents->builder);
}
