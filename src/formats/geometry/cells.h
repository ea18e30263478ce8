/* Lines and cells of a table, as people and spreadsheets save them. */
#ifndef PLAIT_FORMATS_GEOMETRY_CELLS_H
#define PLAIT_FORMATS_GEOMETRY_CELLS_H

#include <plait/status.h>

enum {
    PLAIT_MOST_CELLS = 64,
    PLAIT_CELL_BYTES = 64
};

/* Cells have no quotes and no blanks around them. A longer one ends with '?'. */
typedef struct plait_cells {
    int count; /* up to the last that is not empty */
    char text[PLAIT_MOST_CELLS][PLAIT_CELL_BYTES];
} plait_cells;

/* Splits the line at `*text`, and moves on to the next. A separator of ' ' is any run of blanks. */
void plait_cells_read(const char **text, char separator, plait_cells *cells);

/* Reads a number with a decimal point or comma. `*doubtful` is the mark of one such as "1,200",
 * where it might also group thousands, and `*certain` that of any other; both are left alone
 * otherwise. */
bool plait_cell_number(const char *cell, double *number, char *doubtful, char *certain);

#endif
