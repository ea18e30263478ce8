/* Tables of text, as people, programs and spreadsheets save them. Probes and the arrays of stages
 * are all read here, by the rules in docs/formats.md. Errors name the line, but not the file. */
#ifndef PLAIT_FORMATS_TABLE_H
#define PLAIT_FORMATS_TABLE_H

#include "base/text.h"

#include <string.h>

typedef struct plait_row {
    int64_t line;  /* from 1 */
    char *cells;   /* one after another, each with its NUL, and without quotes or outer blanks */
    int64_t count; /* up to the last cell that is not empty */
    bool comment;  /* the line starts with '#', which `cells` leaves out */
} plait_row;

/* A number that shows which decimal mark a table uses, or leaves that in doubt. */
typedef struct plait_table_mark {
    const char *cell; /* NULL until one is met */
    int64_t line;
} plait_table_mark;

typedef struct plait_table {
    plait_row header; /* its count is 0 if there is none */
    bool recognised;  /* whether the caller's test accepted the header */
    plait_row *rows;  /* of data; at least one, and none is wider than the table */
    int64_t count, width;
    char separator; /* ' ' stands for any run of blanks */

    plait_text text;
    plait_table_mark certain[2], doubtful[2]; /* for the point, and for the comma */
} plait_table;

/* Whether a line has the headings that the caller looks for. */
typedef bool plait_header_test(const plait_row *row, const void *context);

/* Splits the contents of a file. The header is the first line that passes the test, which may be a
 * comment; failing that, it is a line of words just above the data, and as wide. The caller
 * releases the table, also after a failure. */
plait_status plait_table_parse(const plait_text *contents, plait_header_test *is_header,
                               const void *context, plait_table *table);
void plait_table_release(plait_table *table);

/* The cell in that column, or "" past the end of the row. It takes time linear in `column`. */
const char *plait_row_cell(const plait_row *row, int64_t column);

static inline const char *plait_cell_next(const char *cell) {
    return cell + strlen(cell) + 1;
}

/* Whether a heading is among `names`, such as " x xum ". Only its letters and digits count, in
 * either case, and the micro sign is a "u". */
bool plait_heading_is(const char *heading, const char *names);

/* Reads a cell of `row` as a finite number, and notes its decimal mark. If a `whole` number is
 * expected, the point in "15.000" is as doubtful as a comma would be. */
plait_status plait_table_number(plait_table *table, const plait_row *row, const char *cell,
                                bool whole, double *number);

/* To be called after the last number. Fails if they had two decimal marks, or if one such as
 * "1,200" might group thousands and no other shows that it does not. */
plait_status plait_table_check_marks(const plait_table *table);

#endif
