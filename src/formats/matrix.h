/* Small matrices in files, such as a whitening matrix. */
#ifndef PLAIT_FORMATS_MATRIX_H
#define PLAIT_FORMATS_MATRIX_H

#include <plait/status.h>

/* Reads a .npy of two dimensions or one, which is a row, or text with a row on each line. The
 * caller frees `*values`, which come row after row, also after a failure. */
plait_status plait_matrix_load(const char *path, double **values, int64_t *rows, int64_t *columns);

#endif
