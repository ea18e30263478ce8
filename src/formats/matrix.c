#include "formats/matrix.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/numpy/npy.h"
#include "formats/table.h"
#include "recording/sample.h"

#include <inttypes.h>
#include <string.h>

enum {
    LARGEST_FILE = 1 << 30
};

static plait_status convert_elements(const plait_npy *npy, char *elements, plait_host_matrix *of) {
    int64_t rows = npy->dimensions == 2 ? npy->shape[0] : 1;
    int64_t columns = npy->shape[npy->dimensions == 2];
    size_t count = (size_t)(rows * columns);
    if (count == 0 || !npy->element.dtype)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is not a 1-D or 2-D array of numbers");
    *of = (plait_host_matrix){
        .values = plait_allocate(count, sizeof *of->values), .rows = rows, .columns = columns};
    if (!of->values)
        return PLAIT_ERROR_MEMORY;
    plait_element_make_native(npy->element, elements, count);
    plait_samples_load(npy->element.dtype, elements, of->values, count);
    return PLAIT_OK;
}

static plait_status load_npy(const char *path, plait_host_matrix *of) {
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

/* The index of the only column whose heading is among `names`; -1 if there are none or several. */
static int64_t find_column(const plait_row *header, const char *names) {
    int64_t found = -1, matches = 0;
    const char *heading = header->cells;
    for (int64_t i = 0; i < header->count; i++, heading = plait_cell_next(heading)) {
        if (plait_heading_is(heading, names)) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : -1;
}

static int count_headings(const plait_matrix_form *form) {
    int count = 0;
    while (count < PLAIT_MATRIX_HEADINGS && form->headings[count])
        count++;
    return count;
}

/* Whether the row has all of the form's headings. A comment such as "# sample numbers" is prose, so
 * it never counts as a header here. */
static bool has_headings(const plait_row *row, const void *context) {
    const plait_matrix_form *form = context;
    for (int i = 0; i < count_headings(form); i++)
        if (find_column(row, form->headings[i]) < 0)
            return false;
    return count_headings(form) > 0 && !row->comment;
}

/* Whether the first column counts up from `first`. */
static bool counts_rows(const plait_table *table, int64_t first) {
    for (int64_t i = 0, number = 0; i < table->count; i++)
        if (!plait_parse_integer(table->rows[i].cells, &number) || number != first + i)
            return false;
    return true;
}

/* Whether the first column is a row index, which pandas and R write under an empty heading. */
static bool has_index(const plait_table *table) {
    return table->header.count > 1 && plait_heading_is(table->header.cells, "  index unnamed0 ");
}

static bool has_only_floats(const plait_row *row) {
    const char *cell = row->cells;
    for (int64_t i = 0; i < row->count; i++, cell = plait_cell_next(cell))
        if (!strpbrk(cell, ".,e"))
            return false;
    return true;
}

/* Whether the first row is 0, 1, 2 and so on, as pandas heads unnamed columns, above floats. One or
 * two such numbers may well be values, so then every later row must be floats. */
static bool may_number_columns(const plait_table *table) {
    if (table->header.count > 0 || table->count < 2)
        return false;
    const char *cell = table->rows[0].cells;
    for (int64_t i = 0, number = 0; i < table->width; i++, cell = plait_cell_next(cell))
        if (!plait_parse_integer(cell, &number) || number != i)
            return false;
    for (int64_t i = 1; i < (table->width < 3 ? table->count : 2); i++)
        if (!has_only_floats(&table->rows[i]))
            return false;
    return true;
}

static bool may_be_times(const plait_row *header) {
    static const char *const signs[] = {"time", "sec", "onset", "latenc", "ms", "(s)", "[s]", "_s"};
    const char *heading = plait_row_cell(header, header->count - 1);
    for (size_t i = 0; header->count > 0 && i < PLAIT_COUNT(signs); i++)
        if (strcasestr(heading, signs[i]))
            return true;
    return header->count > 1 || (header->count == 1 && plait_heading_is(heading, " t s "));
}

/* Checks a table whose headings were not recognised, so that all its columns would be read. It is
 * refused if that reading is ambiguous. */
static plait_status check_unnamed(const plait_table *table, const plait_matrix_form *form) {
    int64_t columns = table->width - has_index(table), line = table->rows[0].line;
    if (has_index(table) && !counts_rows(table, 0) && !counts_rows(table, 1))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 ": its first column is an index, but does not count the "
                          "rows in order: sort by it, or remove it",
                          table->header.line);
    if (may_number_columns(table))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 " may number the columns: remove it if it does, and "
                          "write its 0 as 0.0 if not",
                          line);
    if (form->samples && may_be_times(&table->header))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 " does not say which column counts samples, and not "
                          "seconds: give that one the heading 'sample'",
                          table->header.line);
    if (form->list && columns > 1 && table->count > 1)
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA,
            "line %" PRId64 " has %" PRId64 " values, but a list is one row or one column%s", line,
            columns,
            table->separator == ','
                ? ": a comma separates values here, so write decimals with a point, and "
                  "do not group thousands"
                : "");
    return PLAIT_OK;
}

static plait_status read_named(plait_table *table, const plait_matrix_form *form,
                               plait_host_matrix *of) {
    for (int i = 0; i < of->columns; i++) {
        int64_t column = find_column(&table->header, form->headings[i]);
        for (int64_t at = 0; at < of->rows; at++) {
            const plait_row *row = &table->rows[at];
            PLAIT_TRY(plait_table_number(table, row, plait_row_cell(row, column), form->samples,
                                         &of->values[at * of->columns + i]));
        }
    }
    return PLAIT_OK;
}

static plait_status read_all(plait_table *table, const plait_matrix_form *form,
                             plait_host_matrix *of) {
    int64_t first = table->width - of->columns;
    double *value = of->values;
    for (const plait_row *row = table->rows; row < table->rows + table->count; row++) {
        const char *cell = plait_row_cell(row, first);
        for (int64_t i = first; i < table->width; i++) {
            PLAIT_TRY(plait_table_number(table, row, cell, form->samples, value++));
            cell = i + 1 < row->count ? plait_cell_next(cell) : "";
        }
    }
    return PLAIT_OK;
}

/* Converts a text table to a matrix: the form's named columns if the header is recognised, and
 * otherwise every column but an index. */
static plait_status read_table(plait_table *table, const plait_matrix_form *form,
                               plait_host_matrix *of) {
    if (!table->recognised)
        PLAIT_TRY(check_unnamed(table, form));
    of->rows = table->count;
    of->columns = table->recognised ? count_headings(form) : table->width - has_index(table);
    /* Reading stops at the first empty cell, so the text's length also bounds the values. */
    int64_t count = of->rows * of->columns;
    of->values = plait_allocate(
        (size_t)(table->recognised ? count : plait_min(count, (int64_t)table->text.length + 1)),
        sizeof *of->values);
    if (!of->values)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(table->recognised ? read_named(table, form, of) : read_all(table, form, of));
    return plait_table_check_marks(table);
}

static plait_status load_table(const plait_text *file, const plait_matrix_form *form,
                               plait_host_matrix *of) {
    if (file->length == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no numbers");
    plait_table table;
    plait_status status = plait_table_parse(file, has_headings, form, &table);
    if (status == PLAIT_OK)
        status = read_table(&table, form, of);
    plait_table_release(&table);
    return status;
}

plait_status plait_matrix_load(const char *path, const plait_matrix_form *form,
                               plait_host_matrix *matrix) {
    plait_text file = {0};
    *matrix = (plait_host_matrix){0};
    plait_status status = plait_file_load(path, LARGEST_FILE, &file);
    if (status == PLAIT_OK) {
        bool npy = plait_npy_has_magic(plait_text_string(&file));
        status = npy ? load_npy(path, matrix) : load_table(&file, form, matrix);
        if (status != PLAIT_OK)
            plait_fail(status, "cannot read the numbers in '%s': %s", path, plait_last_error());
    }
    plait_text_release(&file);
    return status;
}
