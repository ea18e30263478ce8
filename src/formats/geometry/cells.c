#include "formats/geometry/cells.h"

#include "base/number.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define NO_BREAK_SPACE "\xC2\xA0"
#define MINUS_SIGN "\xE2\x88\x92"

static bool ends_cell(char c, char separator) {
    return c == separator || c == '\r' || c == '\n' || (separator == ' ' && c == '\t');
}

static const char *read_cell(const char *at, char separator, char *cell) {
    at += strspn(at, separator == '\t' ? " " : " \t");
    bool quoted = *at == '"';
    size_t length = 0;
    for (at += quoted; *at && (quoted || !ends_cell(*at, separator)); at++) {
        char c = *at;
        if (quoted && c == '"' && at[1] != '"') {
            quoted = false;
            continue;
        }
        if (quoted && c == '"') {
            at++;
        } else if (strncmp(at, NO_BREAK_SPACE, 2) == 0) {
            c = ' ';
            at++;
        } else if (strncmp(at, MINUS_SIGN, 3) == 0) {
            c = '-';
            at += 2;
        }
        if (length == PLAIT_CELL_BYTES - 1)
            cell[length - 1] = '?';
        else if (length > 0 || c != ' ')
            cell[length++] = c;
    }
    while (length > 0 && (cell[length - 1] == ' ' || cell[length - 1] == '\t'))
        length--;
    cell[length] = '\0';
    return at;
}

void plait_cells_read(const char **text, char separator, plait_cells *cells) {
    memset(cells, 0, sizeof *cells);
    const char *at = *text;
    char spare[PLAIT_CELL_BYTES];
    for (size_t index = 0;; index++, at++) {
        char *cell = index < PLAIT_MOST_CELLS ? cells->text[index] : spare;
        at = read_cell(at, separator, cell);
        if (*cell && cell != spare)
            cells->count = (int)index + 1;
        if (!*at || *at == '\r' || *at == '\n')
            break;
    }
    at += *at == '\r';
    *text = at + (*at == '\n');
}

bool plait_cell_number(const char *cell, double *number, char *doubtful, char *certain) {
    char text[PLAIT_CELL_BYTES];
    snprintf(text, sizeof text, "%s", cell + (*cell == '+'));
    const char *digits = text + (*text == '-');
    size_t whole = strspn(digits, DIGITS);
    char *mark = text + (digits - text) + whole;
    if (*mark == '.' || *mark == ',') {
        bool grouped =
            whole >= 1 && whole <= 3 && *digits != '0' && strspn(mark + 1, DIGITS) == 3 && !mark[4];
        *(grouped ? doubtful : certain) = *mark;
        *mark = '.';
    }
    return plait_parse_double(text, number);
}
