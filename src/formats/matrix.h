/* Small matrices in files, such as taps or a whitening matrix. */
#ifndef PLAIT_FORMATS_MATRIX_H
#define PLAIT_FORMATS_MATRIX_H

#include <plait/status.h>

enum {
    PLAIT_MATRIX_HEADINGS = 6
};

/* What the caller expects of a text table. A zeroed struct accepts every column of any table. */
typedef struct plait_matrix_form {
    bool list;    /* one row or one column */
    bool samples; /* positions in a recording: whole numbers, and not times */
    /* If the header has all of these headings, only those columns are read, in this order. Each is
     * a set of spellings, as plait_heading_is takes it. */
    const char *headings[PLAIT_MATRIX_HEADINGS];
} plait_matrix_form;

typedef struct plait_host_matrix {
    double *values; /* row after row */
    int64_t rows, columns;
} plait_host_matrix;

/* Reads a text table, or a .npy array of one or two dimensions (one dimension gives one row). The
 * caller frees `matrix->values`, also after a failure. */
plait_status plait_matrix_load(const char *path, const plait_matrix_form *form,
                               plait_host_matrix *matrix);

#endif
