#include "base/median.h"

#include <stdlib.h>

static int compare(const void *a, const void *b) {
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

void plait_sort(double *values, int64_t count) {
    qsort(values, (size_t)count, sizeof *values, compare);
}

double plait_median(double *values, int64_t count) {
    plait_sort(values, count);
    return count > 0 ? (values[(count - 1) / 2] + values[count / 2]) / 2 : 0;
}
