#include "formats/matrix.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/numpy/npy.h"
#include "recording/sample.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 30
};

typedef struct matrix {
    double *values;
    int64_t rows, columns;
} matrix;

static plait_status convert_elements(const plait_npy *npy, char *elements, matrix *of) {
    int64_t rows = npy->dimensions == 2 ? npy->shape[0] : 1;
    int64_t columns = npy->shape[npy->dimensions == 2];
    size_t count = (size_t)(rows * columns);
    if (count == 0 || !npy->element.dtype)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is not a 1-D or 2-D array of numbers");
    *of = (matrix){plait_allocate(count, sizeof *of->values), rows, columns};
    if (!of->values)
        return PLAIT_ERROR_MEMORY;
    plait_element_make_native(npy->element, elements, count);
    plait_samples_load(npy->element.dtype, elements, of->values, count);
    return PLAIT_OK;
}

static plait_status load_npy(const char *path, matrix *of) {
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    plait_npy npy;
    char *elements = NULL;
    plait_status status = plait_npy_read(file, &npy, &elements);
    if (status == PLAIT_OK)
        status = convert_elements(&npy, elements, of);
    plait_free(elements);
    plait_file_close(file);
    return status;
}

/* Where semicolons or tabs part the values, a comma is a decimal comma. An empty field is passed
 * over, and so shows as a row that is too short. */
static plait_status parse_row(char *line, int64_t number, double *values, int64_t *count) {
    if (strpbrk(line, ";\t"))
        for (char *comma = strchr(line, ','); comma; comma = strchr(comma, ','))
            *comma = '.';
    for (*count = 0; line;) {
        const char *field = strsep(&line, ",; \t\r\"");
        if (*field && !plait_parse_double(field, &values[(*count)++]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "line %" PRId64 " has '%.40s', not a finite number",
                              number, field);
    }
    return PLAIT_OK;
}

static plait_status parse_text(plait_text *file, matrix *of) {
    char *text = file->data;
    if (text && strlen(text) < file->length)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is neither .npy nor UTF-8 text");
    of->values = plait_allocate(file->length / 2 + 1, sizeof *of->values);
    if (!of->values)
        return PLAIT_ERROR_MEMORY;
    if (text && plait_starts_with(text, "\xEF\xBB\xBF"))
        text += 3;
    const char *line_ends = text && strchr(text, '\n') ? "\n" : "\r";
    for (int64_t number = 1; text; number++) {
        char *line = strsep(&text, line_ends);
        int64_t count = 0;
        PLAIT_TRY(
            parse_row(strsep(&line, "#"), number, of->values + of->rows * of->columns, &count));
        if (count == 0)
            continue;
        if (of->rows++ > 0 && count != of->columns)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "line %" PRId64 " has %" PRId64 " values, and those before %" PRId64,
                              number, count, of->columns);
        of->columns = count;
    }
    return of->rows > 0 ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no numbers");
}

plait_status plait_matrix_load(const char *path, double **values, int64_t *rows, int64_t *columns) {
    plait_text file = {0};
    matrix loaded = {0};
    plait_status status = plait_file_load(path, LARGEST_FILE, &file);
    if (status == PLAIT_OK) {
        bool npy = plait_npy_has_magic(plait_text_string(&file));
        status = npy ? load_npy(path, &loaded) : parse_text(&file, &loaded);
        if (status != PLAIT_OK)
            plait_fail(status, "cannot read the matrix in '%s': %s", path, plait_last_error());
    }
    plait_text_release(&file);
    *values = loaded.values;
    *rows = loaded.rows;
    *columns = loaded.columns;
    return status;
}
