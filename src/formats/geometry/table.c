/* Reading electrode positions from a text table: just x and y, or with a header and more columns.
 *
 * Rows are matched to channels by the first of these that exists: a `channel` column, a column of
 * channel names, a column of electrode numbers. Row order is used only if no column contradicts
 * it. */
#include "formats/geometry/geometry.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/table.h"
#include "recording/description.h"

#include <inttypes.h>
#include <math.h>

enum {
    MOST_COLUMNS = 256,
    NO_CHANNEL = -1
};

typedef enum role {
    X,
    Y,
    Z,
    UNIT,
    SHANK,
    GROUP,
    PROBE,
    CHANNEL,
    USED,
    /* The roles from here on may each have several columns. */
    NAME,
    INDEX,
    REMARK,
    UNKNOWN
} role;

typedef struct probe {
    plait_table table;
    plait_description *description;
    int64_t columns[NAME]; /* -1 for one that is absent */
    int64_t *electrodes;   /* the signal channels */
    int64_t electrode_count;
    int64_t *channels; /* for each row; NO_CHANNEL if the row is ignored */
    json_t *shanks;    /* for each row */
} probe;

static role find_role(const char *heading) {
    static const char *const names[UNKNOWN] = {
        [X] = " x xum xc xcoord xcoords xpos relx xposum xposition xpositionum xmicrons ",
        [Y] = " y yum yc ycoord ycoords ypos rely yposum yposition ypositionum ymicrons ",
        [Z] = " z zum zc zcoord zcoords zpos relz zposum zposition zpositionum zmicrons ",
        [UNIT] = " siunits unit units ",
        [SHANK] = " shank shanks shankid shankids shankindex shanknumber kcoords ",
        [GROUP] = " group groups groupid groupname channelgroup ",
        [PROBE] = " probe probeindex probeid ",
        [CHANNEL] = " channel chan ch chanmap channelindex devicechannelindices ",
        [USED] = " used connected ",
        [NAME] = " name names label labels channelname channellabel electrodename electrodelabel ",
        [INDEX] = "  unnamed0 index electrode electrodes ",
        [REMARK] = " note notes comment comments description impedance radius width height ",
    };
    role found = X;
    while (found < UNKNOWN && !plait_heading_is(heading, names[found]))
        found++;
    return found;
}

static bool is_header(const plait_row *row, const void *context) {
    (void)context;
    bool x = false, y = false;
    const char *heading = row->cells;
    for (int64_t i = 0; i < row->count; i++, heading = plait_cell_next(heading)) {
        role found = find_role(heading);
        x |= found == X;
        y |= found == Y;
    }
    return x && y;
}

static const char *heading_of(const probe *self, int64_t column) {
    return plait_row_cell(&self->table.header, column);
}

static const char *cell_at(const probe *self, int64_t row, int64_t column) {
    return column < 0 ? "" : plait_row_cell(&self->table.rows[row], column);
}

static plait_status blame_row(const probe *self, int64_t row, plait_status status) {
    if (status != PLAIT_ERROR_DATA)
        return status;
    return PLAIT_FAIL(status, "line %" PRId64 ": %s", self->table.rows[row].line,
                      plait_last_error());
}

/* Sets the column of each role that can have only one, from the headings. A table without a
 * recognised header must be just two columns, x and y. */
static plait_status find_columns(probe *self) {
    const plait_table *table = &self->table;
    for (role each = X; each < NAME; each++)
        self->columns[each] = !table->recognised && each <= Y ? (int64_t)each : -1;
    if (!table->recognised && (table->width != 2 || table->header.count > 0))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 " needs a header above it that names x and y, "
                          "in micrometres, and any of channel, name, shank and used",
                          table->rows[0].line);
    if (table->width > MOST_COLUMNS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has more than %d columns", MOST_COLUMNS);
    for (int64_t i = 0; i < table->header.count; i++) {
        role found = find_role(heading_of(self, i));
        if (found < NAME && self->columns[found] >= 0)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "line %" PRId64 ": the columns '%s' and '%s' mean the same: keep one",
                              table->header.line, heading_of(self, self->columns[found]),
                              heading_of(self, i));
        if (found < NAME)
            self->columns[found] = i;
    }
    return PLAIT_OK;
}

/* Whole numbers may have been stored as floats, as in "3.0". */
static bool parse_index(const char *cell, int64_t *index) {
    double number = 0;
    const char *point = strchr(cell, '.');
    bool valid = plait_parse_double(cell, &number) && fabs(number) <= INT32_MAX &&
                 number == floor(number) && !(point && number != 0 && strcmp(point, ".000") == 0);
    *index = valid ? (int64_t)number : 0;
    return valid;
}

/* The index of the only channel with that name, preferring an exact match of letter case. */
static int64_t find_name(const plait_description *description, const char *name) {
    int64_t found[2] = {0}, matches[2] = {0};
    for (int i = 0; *name && i < description->channels; i++) {
        const char *own = description->columns[i].channel.name;
        if (plait_equal_ignoring_case(own, name)) {
            bool exact = strcmp(own, name) == 0;
            found[exact] = i;
            matches[exact]++;
        }
    }
    bool exact = matches[true] > 0;
    return matches[exact] == 1 ? found[exact] : NO_CHANNEL;
}

/* Whether the channels have names of their own, and not just their indices. */
static bool has_names(const plait_description *description) {
    for (int64_t i = 0, index = 0; i < description->channels; i++)
        if (!plait_parse_integer(description->columns[i].channel.name, &index) || index != i)
            return true;
    return false;
}

/* A summary of the cells in a column. */
typedef struct contents {
    int64_t names;     /* how many are the name of a channel */
    bool whole, text;  /* all are whole numbers; none is a number, or empty */
    bool distinct;     /* no two are the same */
    bool in_order;     /* they end in numbers that count the rows, as e0, e1, e2 do */
    int64_t low, high; /* of the whole numbers */
} contents;

/* Summarises a column's cells for weigh(). A JSON object serves as the set that finds
 * duplicates. */
static plait_status examine(const probe *self, int64_t column, contents *of) {
    *of = (contents){.whole = true, .text = true, .in_order = true, .low = INT64_MAX};
    bool named = has_names(self->description);
    json_t *seen = json_object();
    int failed = 0;
    for (int64_t row = 0, first = 0; row < self->table.count; row++) {
        const char *cell = cell_at(self, row, column), *digits = cell + strlen(cell);
        while (digits > cell && plait_is_digit(digits[-1]))
            digits--;
        int64_t index = 0, count = 0;
        bool whole = parse_index(cell, &index), counts = parse_index(whole ? cell : digits, &count);
        first = row == 0 ? count : first;
        of->names += named && find_name(self->description, cell) != NO_CHANNEL;
        of->whole &= whole;
        of->text &= cell[strspn(cell, "+-.,0123456789eE")] != '\0' || (counts && *cell > '9');
        of->in_order &= counts && count == first + row;
        of->low = plait_min(of->low, index);
        of->high = plait_max(of->high, index);
        failed |= json_object_set_nocheck(seen, cell, json_null());
    }
    of->distinct = (int64_t)json_object_size(seen) == self->table.count;
    json_decref(seen);
    return failed ? PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for a probe") : PLAIT_OK;
}

static plait_status refuse_name(const probe *self, int64_t row, int64_t column) {
    return PLAIT_FAIL(PLAIT_ERROR_DATA,
                      "line %" PRId64 ": the recording has no single channel '%s', from the column "
                      "'%s'; its first is '%s'",
                      self->table.rows[row].line, cell_at(self, row, column),
                      heading_of(self, column), self->description->columns[0].channel.name);
}

/* An index of -1 is probeinterface's contact that is not wired. */
static plait_status match_channels(probe *self, int64_t column) {
    for (int64_t row = 0; row < self->table.count; row++) {
        const char *cell = cell_at(self, row, column);
        if (!parse_index(cell, &self->channels[row]) &&
            (self->channels[row] = find_name(self->description, cell)) == NO_CHANNEL)
            return refuse_name(self, row, column);
    }
    return PLAIT_OK;
}

/* Matches rows by name. Unknown names are allowed, since a montage may list sites that were not
 * recorded, unless an electrode is then left without a row, which suggests a typing error. */
static plait_status match_names(probe *self, int64_t column) {
    int64_t matched = 0, unknown = -1;
    for (int64_t row = self->table.count - 1; row >= 0; row--) {
        int64_t channel = find_name(self->description, cell_at(self, row, column));
        bool electrode = channel != NO_CHANNEL &&
                         self->description->columns[channel].channel.kind == PLAIT_CHANNEL_SIGNAL;
        self->channels[row] = electrode ? channel : NO_CHANNEL;
        matched += electrode;
        unknown = channel == NO_CHANNEL ? row : unknown;
    }
    return unknown >= 0 && matched < self->electrode_count ? refuse_name(self, unknown, column)
                                                           : PLAIT_OK;
}

/* Matches rows by number. Counting from 1 is accepted only if every electrode has a row. */
static plait_status match_numbers(probe *self, int64_t column, contents of) {
    int64_t count = self->table.count;
    bool complete = count == self->electrode_count && of.high - of.low + 1 == count;
    if (of.low != 0 && !(complete && of.low == 1))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its column %" PRId64 ", '%s', may count from 0 or from 1: count from 0, "
                          "and name it 'channel'",
                          column + 1, heading_of(self, column));
    PLAIT_TRY(match_channels(self, column));
    for (int64_t row = 0; complete && row < count; row++)
        self->channels[row] = self->electrodes[self->channels[row] - of.low];
    return PLAIT_OK;
}

static plait_status match_in_order(probe *self) {
    if (self->table.count != self->electrode_count)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it has %s rows than the recording's %" PRId64
                          " electrodes: add a column 'channel' that says which they are",
                          self->table.count < self->electrode_count ? "fewer" : "more",
                          self->electrode_count);
    memcpy(self->channels, self->electrodes, (size_t)self->table.count * sizeof *self->channels);
    return PLAIT_OK;
}

/* How strongly a column identifies each row's channel, from weakest to strongest. */
typedef enum evidence {
    NONE,
    ROW_NUMBERS, /* numbers that agree with the order of the rows */
    NUMBERS,     /* numbers in another order, under a heading such as `index` */
    DOUBTFUL,    /* it may name channels, but they cannot be matched */
    NAMES
} evidence;

/* Judges from its heading and cells how well a column identifies each row's channel. One that looks
 * like an identifier but cannot be matched is DOUBTFUL, since taking the rows in order would then
 * be unsafe. */
static evidence weigh(const probe *self, int64_t column, contents of) {
    const char *heading = heading_of(self, column);
    role kind = find_role(heading);
    bool labels = kind == NAME || kind == INDEX;
    if (kind < NAME || kind == REMARK)
        return NONE;
    if (of.names > 0 &&
        (of.whole ? labels && *heading && of.names == self->table.count : labels || of.distinct))
        return NAMES;
    if (labels && of.whole && of.distinct)
        return of.in_order ? ROW_NUMBERS : NUMBERS;
    if (strcasestr(heading, "chan"))
        return DOUBTFUL;
    if (!of.distinct || (of.in_order && (of.whole || !labels || !has_names(self->description))))
        return NONE;
    bool indices = of.high <= self->description->channels || of.high - of.low < self->table.count;
    return of.text || (of.whole && of.low >= 0 && indices) ? DOUBTFUL : NONE;
}

/* Where a second column also names channels, it must name the same ones. */
static plait_status check_agreement(const probe *self, int64_t chosen, int64_t other) {
    for (int64_t row = 0; row < self->table.count; row++) {
        int64_t named = find_name(self->description, cell_at(self, row, other));
        if (named != NO_CHANNEL && self->channels[row] != NO_CHANNEL &&
            named != self->channels[row])
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "line %" PRId64 ": '%s' under '%s' and '%s' under '%s' are different "
                              "channels, as they count from 0: remove one of the columns",
                              self->table.rows[row].line, cell_at(self, row, chosen),
                              heading_of(self, chosen), cell_at(self, row, other),
                              heading_of(self, other));
    }
    return PLAIT_OK;
}

/* Assigns a channel to each row, by the `channel` column or else by the column with the strongest
 * evidence. Two rival columns of numbers are ambiguous. Every column of names must agree with the
 * result. */
static plait_status match_rows(probe *self) {
    evidence weights[MOST_COLUMNS] = {NONE}, best = NONE;
    contents chosen_contents = {0};
    int64_t chosen = -1;
    for (int64_t i = 0; i < self->table.header.count; i++) {
        contents of;
        PLAIT_TRY(examine(self, i, &of));
        weights[i] = weigh(self, i, of);
        bool rival = weights[i] == NUMBERS && best == NUMBERS;
        if (weights[i] > best || rival) {
            best = rival ? DOUBTFUL : weights[i];
            chosen = i;
            chosen_contents = of;
        }
    }
    if (self->columns[CHANNEL] >= 0)
        PLAIT_TRY(match_channels(self, chosen = self->columns[CHANNEL]));
    else if (best == NAMES)
        PLAIT_TRY(match_names(self, chosen));
    else if (best == DOUBTFUL)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "its column '%s' may say which channel a row is for, but '%s' is not the "
                          "name of one: add a column 'channel' that counts from 0, or remove this "
                          "one to take the rows in order",
                          heading_of(self, chosen), cell_at(self, 0, chosen));
    else if (best == NUMBERS)
        PLAIT_TRY(match_numbers(self, chosen, chosen_contents));
    else
        PLAIT_TRY(match_in_order(self));
    for (int64_t i = 0; i < self->table.header.count; i++)
        if (weights[i] == NAMES)
            PLAIT_TRY(check_agreement(self, chosen, i));
    return PLAIT_OK;
}

/* Shanks of different probes are different shanks. */
static plait_status find_shanks(probe *self) {
    int64_t column = self->columns[self->columns[SHANK] >= 0 ? SHANK : GROUP];
    bool given = false, several_probes = false;
    for (int64_t row = 0; row < self->table.count; row++) {
        given |= *cell_at(self, row, column) != '\0';
        several_probes |= strcmp(cell_at(self, row, self->columns[PROBE]),
                                 cell_at(self, 0, self->columns[PROBE])) != 0;
    }
    for (int64_t row = 0; row < self->table.count; row++) {
        const char *shank = given ? cell_at(self, row, column) : "0";
        bool placed = self->channels[row] != NO_CHANNEL;
        if (placed && (!*shank || *shank == '#' || *shank == '-' || strchr(shank, ',') ||
                       plait_heading_is(shank, " na nan ")))
            return blame_row(self, row,
                             PLAIT_FAIL(PLAIT_ERROR_DATA,
                                        "the shank is '%s', not a name or a number from 0 up",
                                        shank));
        json_t *id = several_probes
                         ? json_sprintf("%s/%s", cell_at(self, row, self->columns[PROBE]), shank)
                         : json_string(*shank ? shank : "0");
        if (json_array_append_new(self->shanks, id) != 0)
            return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the names of shanks");
    }
    return plait_geometry_number_shanks(self->shanks);
}

static plait_status read_used(const char *cell, bool *used) {
    int64_t number = 0;
    bool numeric = parse_index(cell, &number) && (number == 0 || number == 1);
    *used = numeric ? number == 1 : plait_heading_is(cell, " true yes y ");
    if (*used || numeric || plait_heading_is(cell, " false no n "))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "used is '%s', not 1, 0, true, false, yes or no", cell);
}

/* `first` is the first row that is placed. */
static plait_status place_row(const probe *self, int64_t row, int64_t first, plait_site site) {
    const char *unit = cell_at(self, row, self->columns[UNIT]);
    if (self->columns[UNIT] >= 0 && !plait_heading_is(unit, " um micron microns "))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the unit is '%s', not um", unit);
    if (strcmp(cell_at(self, row, self->columns[Z]), cell_at(self, first, self->columns[Z])) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "z varies, but a probe has only x and y");
    if (self->columns[USED] >= 0)
        PLAIT_TRY(read_used(cell_at(self, row, self->columns[USED]), &site.used));
    return plait_geometry_place(self->description, site);
}

/* Gives each matched row's position and shank to its channel. Rows without a channel are skipped,
 * so their coordinates need not be numbers. */
static plait_status place_rows(probe *self) {
    for (int64_t row = 0, first = -1; row < self->table.count; row++) {
        if (self->channels[row] == NO_CHANNEL)
            continue;
        first = first < 0 ? row : first;
        plait_site site = {
            .channel = self->channels[row],
            .shank = (int)json_integer_value(json_array_get(self->shanks, (size_t)row)),
            .used = true,
        };
        for (role axis = X; axis <= Y; axis++)
            PLAIT_TRY(plait_table_number(&self->table, &self->table.rows[row],
                                         cell_at(self, row, self->columns[axis]), false,
                                         axis == X ? &site.x : &site.y));
        PLAIT_TRY(blame_row(self, row, place_row(self, row, first, site)));
    }
    return plait_table_check_marks(&self->table);
}

static plait_status read_probe(probe *self, const plait_text *file) {
    PLAIT_TRY(plait_table_parse(file, is_header, NULL, &self->table));
    PLAIT_TRY(find_columns(self));
    self->electrodes = plait_allocate((size_t)self->description->channels, sizeof(int64_t));
    self->channels = plait_allocate((size_t)self->table.count, sizeof(int64_t));
    self->shanks = json_array();
    if (!self->electrodes || !self->channels || !self->shanks)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for a probe");
    for (int i = 0; i < self->description->channels; i++)
        if (self->description->columns[i].channel.kind == PLAIT_CHANNEL_SIGNAL)
            self->electrodes[self->electrode_count++] = i;
    PLAIT_TRY(match_rows(self));
    PLAIT_TRY(find_shanks(self));
    return place_rows(self);
}

plait_status plait_geometry_from_table(const plait_text *file, plait_description *description) {
    probe self = {.description = description};
    plait_status status = read_probe(&self, file);
    json_decref(self.shanks);
    plait_free(self.channels);
    plait_free(self.electrodes);
    plait_table_release(&self.table);
    return status;
}
