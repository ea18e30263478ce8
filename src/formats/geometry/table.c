/* Positions from a table: x and y alone, or under a header that may also name other columns. */
#include "formats/geometry/geometry.h"

#include "base/error.h"
#include "base/text.h"
#include "formats/geometry/cells.h"
#include "recording/description.h"

#include <math.h>
#include <string.h>

enum {
    LONGEST_TITLE = 100 /* lines */
};

typedef enum role {
    X,
    Y,
    Z,
    UNIT,
    SHANK,
    CHANNEL,
    USED,
    ROLES
} role;

typedef struct table {
    const char *next; /* the line to read */
    int line;         /* the number of the last that was */
    char separator;
    int columns[ROLES]; /* -1 for one that is absent */
    int width;
    char doubtful, point, comma; /* marks met in positions, as plait_cell_number tells them */
    int doubtful_line;
    char depth[PLAIT_CELL_BYTES]; /* the first z */
    plait_cells cells;
} table;

/* Compares letters only, in either case, with any run of other scripts as the "u" of "um". */
static role find_role(const char *heading) {
    static const char *const names[ROLES] = {
        " x xum xc xcoord xcoords xpos relx ",
        " y yum yc ycoord ycoords ypos rely ",
        " z zum zc zcoord zcoords zpos relz ",
        " siunits unit units ",
        " shank shankid shankids kcoords ",
        " channel chan ch chanmap channelindex devicechannelindices ",
        " used connected "};
    char word[PLAIT_CELL_BYTES + 2] = " ";
    size_t length = 1;
    for (const unsigned char *at = (const unsigned char *)heading; *at; at++)
        if ((*at | 0x20) >= 'a' && (*at | 0x20) <= 'z')
            word[length++] = (char)(*at | 0x20);
        else if (*at >= 0x80 && word[length - 1] != 'u')
            word[length++] = 'u';
    word[length] = ' ';
    role found = X;
    while (found < ROLES && !strstr(names[found], word))
        found++;
    return found;
}

static bool is_header(table *self) {
    memset(self->columns, -1, sizeof self->columns);
    bool repeats = false;
    for (int i = 0; i < self->cells.count; i++) {
        role found = find_role(self->cells.text[i]);
        repeats |= found < ROLES && self->columns[found] >= 0;
        if (found < ROLES)
            self->columns[found] = i;
    }
    return !repeats && self->columns[X] >= 0 && self->columns[Y] >= 0;
}

/* Rows would be taken in order, against what such a column may say. */
static plait_status check_headings(const table *self) {
    for (int i = 0; self->columns[CHANNEL] < 0 && i < self->cells.count; i++) {
        const char *heading = self->cells.text[i];
        if (strcasestr(heading, "chan"))
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "its column '%s' may say which channel a row is for: name it "
                              "'channel' if it does, and remove it if not",
                              heading);
    }
    return PLAIT_OK;
}

static bool is_numbers(const plait_cells *cells) {
    double number = 0;
    char mark = 0;
    for (int i = 0; i < cells->count; i++)
        if (!plait_cell_number(cells->text[i], &number, &mark, &mark))
            return false;
    return cells->count >= 2;
}

/* Passes over titles to the header or the first numbers, and learns the separator there. */
static plait_status find_start(table *self) {
    const char *above = "";
    for (; *self->next && self->line < LONGEST_TITLE; self->line++) {
        const char *line = self->next;
        for (const char *separator = "\t;,| "; *separator; separator++) {
            self->next = line;
            self->separator = *separator;
            plait_cells_read(&self->next, *separator, &self->cells);
            self->width = self->cells.count;
            if (is_header(self)) {
                self->line++;
                return check_headings(self);
            }
            if (!is_numbers(&self->cells))
                continue;
            plait_cells_read(&above, *separator, &self->cells);
            if (self->width > 2 || self->cells.count == 2)
                return PLAIT_FAIL(PLAIT_ERROR_DATA,
                                  "line %d needs a header above it that names x and y, "
                                  "in micrometres, and any of channel, shank and used",
                                  self->line + 1);
            self->columns[X] = 0;
            self->columns[Y] = 1;
            self->next = line;
            return PLAIT_OK;
        }
        above = self->cells.count > 0 ? line : above;
    }
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no columns x and y, in micrometres");
}

static const char *cell_of(const table *self, role of) {
    return self->columns[of] < 0 ? NULL : self->cells.text[self->columns[of]];
}

static plait_status read_position(table *self, role of, double *position) {
    char doubtful = 0, certain = 0;
    if (!plait_cell_number(cell_of(self, of), position, &doubtful, &certain))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' is not a position", cell_of(self, of));
    if (certain)
        *(certain == '.' ? &self->point : &self->comma) = certain;
    /* Semicolons are the sign of a locale in which a point groups thousands. */
    if (doubtful == ',' || (doubtful && self->separator == ';')) {
        self->doubtful = doubtful;
        self->doubtful_line = self->line;
    }
    return PLAIT_OK;
}

static bool parse_index(const char *cell, int *index) {
    double number = 0;
    char doubtful = 0, certain = 0;
    bool valid = plait_cell_number(cell, &number, &doubtful, &certain) && !doubtful &&
                 number >= 0 && number <= PLAIT_MAX_CHANNELS && number == floor(number);
    *index = valid ? (int)number : 0;
    return valid;
}

/* Without a column for it, the channel is the next signal. */
static plait_status find_channel(const char *cell, const plait_description *description,
                                 int64_t *channel) {
    int index = 0;
    if (cell && parse_index(cell, &index)) {
        *channel = index;
        return PLAIT_OK;
    }
    for (*channel = cell ? 0 : *channel + 1; *channel < description->channels; ++*channel) {
        const plait_channel *each = &description->columns[*channel].channel;
        if (cell ? strcmp(each->name, cell) == 0 : each->kind == PLAIT_CHANNEL_SIGNAL)
            return PLAIT_OK;
    }
    return cell ? PLAIT_FAIL(PLAIT_ERROR_DATA, "the recording has no channel '%s'", cell)
                : PLAIT_FAIL(PLAIT_ERROR_DATA,
                             "there are more rows than the recording has electrodes");
}

static plait_status read_used(const char *cell, bool *used) {
    int number = 0;
    bool numeric = cell && parse_index(cell, &number) && number <= 1;
    *used = !cell || (numeric && number) || plait_equal_ignoring_case(cell, "true") ||
            plait_equal_ignoring_case(cell, "yes");
    if (*used || numeric || plait_equal_ignoring_case(cell, "false") ||
        plait_equal_ignoring_case(cell, "no"))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "used is '%s', not 1, 0, true, false, yes or no", cell);
}

static plait_status check_space(table *self) {
    const char *unit = cell_of(self, UNIT), *depth = cell_of(self, Z);
    if (unit && strcmp(unit, "um") != 0 && strcmp(unit, "\xC2\xB5m") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the unit is '%s', not um", unit);
    if (depth && !*self->depth)
        memcpy(self->depth, depth, sizeof self->depth);
    if (depth && strcmp(depth, self->depth) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "z varies, but a probe has only x and y");
    return PLAIT_OK;
}

static plait_status read_row(table *self, plait_description *description, plait_site *site) {
    if (self->cells.count > self->width)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has %d cells, not %d", self->cells.count,
                          self->width);
    if (cell_of(self, CHANNEL) && strcmp(cell_of(self, CHANNEL), "-1") == 0)
        return PLAIT_OK; /* probeinterface's contact that is not wired */
    PLAIT_TRY(check_space(self));
    PLAIT_TRY(read_position(self, X, &site->x));
    PLAIT_TRY(read_position(self, Y, &site->y));
    const char *shank = cell_of(self, SHANK);
    if (!parse_index(shank && *shank ? shank : "0", &site->shank))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the shank is '%s', not a number from 0 up", shank);
    PLAIT_TRY(read_used(cell_of(self, USED), &site->used));
    PLAIT_TRY(find_channel(cell_of(self, CHANNEL), description, &site->channel));
    return plait_geometry_place(description, *site);
}

plait_status plait_geometry_from_table(const char *text, plait_description *description) {
    table self = {.next = text};
    PLAIT_TRY(find_start(&self));
    plait_site site = {.channel = -1};
    while (*self.next) {
        self.line++;
        plait_cells_read(&self.next, self.separator, &self.cells);
        bool skipped = self.cells.count == 0 || *self.cells.text[0] == '#';
        if (!skipped && read_row(&self, description, &site) != PLAIT_OK)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "line %d: %s", self.line, plait_last_error());
    }
    if (self.doubtful && self.doubtful != self.point && self.doubtful != self.comma)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %d: the '%c' before three digits may group thousands or "
                          "start decimals: leave it out, or give another number of decimals",
                          self.doubtful_line, self.doubtful);
    if (self.columns[CHANNEL] < 0 && find_channel(NULL, description, &site.channel) == PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has fewer rows than the recording has electrodes: "
                                            "add a column 'channel' that says which they are");
    return PLAIT_OK;
}
