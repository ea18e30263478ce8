/* Undoing the differences that a writer took so that its samples would compress. */
#ifndef PLAIT_FORMATS_ARRAY_SUMS_H
#define PLAIT_FORMATS_ARRAY_SUMS_H

#include <plait/dtype.h>

/* Sums in place, `along` each row or else down each column. The type is not int24, and `length` is
 * not 0. */
void plait_running_sums(plait_dtype dtype, void *data, int64_t rows, int64_t length, bool along);

#endif
