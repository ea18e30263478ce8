#include "formats/matrix.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 30
};

typedef struct matrix {
    double *values;
    int64_t rows, columns;
} matrix;

/* What follows `key` in the Python dictionary that heads a .npy file; empty if it is absent. */
static const char *find_field(const char *header, const char *key) {
    const char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), ": ") : "";
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

static bool parse_shape(const char *text, matrix *of) {
    char *end = NULL;
    if (*text != '(')
        return false;
    of->rows = strtoll(text + 1, &end, 10);
    if (*end != ',')
        return false;
    of->columns = strtoll(end + 1, &end, 10);
    return *end == ')' && of->rows > 0 && of->columns > 0;
}

static plait_status parse_npy(plait_text *file, matrix *of) {
    /* After the magic and the version comes the header's length, in two bytes or in four. */
    size_t length_bytes = file->length > 6 && file->data[6] == 1 ? 2 : 4, start = 8 + length_bytes;
    uint32_t length = 0;
    if (file->length >= start)
        memcpy(&length, file->data + 8, length_bytes);
    if (length == 0 || length > file->length - start)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its header is cut short");
    const char *header = file->data + start, *data = header + length;
    file->data[start + length - 1] = '\0';

    const char *type = find_field(header, "'descr'");
    int64_t size = starts_with(type, "'<f4'") ? 4 : starts_with(type, "'<f8'") ? 8 : 0;
    if (size == 0 || !parse_shape(find_field(header, "'shape'"), of))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is not a 2-D array of float32 or float64");
    int64_t count = 0;
    if (!plait_checked_multiply(of->rows, of->columns, &count) ||
        count > (int64_t)(file->length - start - length) / size)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is too short for its shape");
    of->values = plait_allocate((size_t)count, sizeof *of->values);
    if (!of->values)
        return PLAIT_ERROR_MEMORY;

    bool by_column = starts_with(find_field(header, "'fortran_order'"), "True");
    for (int64_t i = 0; i < count; i++) {
        double *value = &of->values[by_column ? i % of->rows * of->columns + i / of->rows : i];
        float narrow = 0;
        memcpy(size == 4 ? (void *)&narrow : value, data + i * size, (size_t)size);
        if (size == 4)
            *value = narrow;
    }
    return PLAIT_OK;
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
    if (text && starts_with(text, "\xEF\xBB\xBF"))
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
        bool npy = starts_with(plait_text_string(&file), "\x93NUMPY");
        status = npy ? parse_npy(&file, &loaded) : parse_text(&file, &loaded);
        if (status != PLAIT_OK)
            plait_fail(status, "cannot read the matrix in '%s': %s", path, plait_last_error());
    }
    plait_text_release(&file);
    *values = loaded.values;
    *rows = loaded.rows;
    *columns = loaded.columns;
    return status;
}
