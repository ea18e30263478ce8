/* A table is read in four steps, each of which decides one thing for the whole file: its lines and
 * comments, its separator, where its data start, and, as the numbers are read, its decimal mark. */
#include "formats/table.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/metadata.h"

#include <inttypes.h>

#define DIGITS "0123456789"
#define BLANKS " \t"
#define SEPARATORS ";\t|, " /* in order of preference */

enum {
    SAMPLED_LINES = 50, /* from which the separator is chosen */
    LONGEST_HEADING = 40
};

static bool is_among(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_letter(char character) {
    int lower = plait_to_lower(character);
    return (lower >= 'a' && lower <= 'z') || (unsigned char)character >= 0x80;
}

/* Whether a cell is a decimal number, with a point or a comma. */
static bool is_number(const char *cell) {
    cell += is_among(*cell, "+-");
    size_t digits = strspn(cell, DIGITS);
    cell += digits;
    if (*cell == '.' || (*cell == ',' && digits > 0 && plait_is_digit(cell[1]))) {
        size_t decimals = strspn(++cell, DIGITS);
        digits += decimals;
        cell += decimals;
    }
    if (is_among(*cell, "eE") && plait_is_digit(cell[1 + is_among(cell[1], "+-")]))
        cell += 2 + strspn(cell + 2, DIGITS);
    return digits > 0 && !*cell;
}

/* Whether text starts with a spreadsheet's error value: #N/A, #DIV/0!, #NAME? or a translation. */
static bool is_error_value(const char *text) {
    if (*text != '#')
        return false;
    size_t length = strcspn(text + 1, SEPARATORS "#\"\r\n") + 1;
    for (size_t i = 1; i < length; i++)
        if (text[i] >= 'a' && text[i] <= 'z')
            return false;
    return length > 2 && (is_among(text[length - 1], "!?") || memchr(text, '/', length) ||
                          (length == 3 && text[1] == 'N'));
}

/* If the cell at `cell` is quoted, returns its closing quote; otherwise NULL. */
static const char *find_closing_quote(const char *cell) {
    const char *at = *cell == '"' ? strchr(cell + 1, '"') : NULL;
    while (at && at[1] == '"')
        at = strchr(at + 2, '"');
    return at && (!at[1] || is_among(at[1], SEPARATORS "\r\n")) ? at : NULL;
}

/* Whether a comment starts at `at`. A '#' is ordinary text in "Channel #" and "Probe #2", and at
 * the start of a cell, as in "1,#ff0000". */
static bool starts_comment(const char *line, const char *at) {
    if (*at != '#' || is_error_value(at))
        return false;
    if (at == line || is_among(at[1], BLANKS))
        return true;
    const char *before = at - 1;
    while (before > line && *before == ' ')
        before--;
    return !is_letter(*before) && !is_among(at[-1], ",;|");
}

/* The length of the line ending at `at`. Windows writes "\r\n" in text mode as "\r\r\n". */
static size_t measure_line_end(const char *at) {
    return plait_starts_with(at, "\r\r\n") ? 3 : plait_starts_with(at, "\r\n") ? 2 : *at != '\0';
}

/* Cuts off the line at `*next`, without its comment. Within quotes, a line break is a space. */
static plait_row cut_line(char **next, int64_t *line) {
    char *start = *next, *at = start + strspn(start, BLANKS);
    plait_row row = {.line = ++*line, .comment = *at == '#' && !is_error_value(at)};
    row.cells = row.comment ? at + 1 : start;
    for (; *at && !is_among(*at, "\r\n") && !row.comment && !starts_comment(start, at); at++) {
        bool starts_cell = at == start || is_among(at[-1], SEPARATORS);
        for (const char *end = starts_cell ? find_closing_quote(at) : NULL; end && at < end; at++) {
            *line += *at == '\n';
            if (is_among(*at, "\r\n"))
                *at = ' ';
        }
    }
    char *end = at + strcspn(at, "\r\n");
    *next = end + measure_line_end(end);
    *(row.comment ? end : at) = '\0';
    return row;
}

/* Copies text with Unicode minus signs and no-break spaces replaced by ASCII. Word processors and
 * web pages insert them. */
static void copy_plainly(const char *text, plait_text *copy) {
    static const char *const swaps[][2] = {{"\u2212", "-"}, {"\u00A0", " "}, {"\u202F", " "}};
    const char *copied = text;
    for (; *text; text++) {
        for (size_t i = 0; i < PLAIT_COUNT(swaps); i++) {
            if (*text == *swaps[i][0] && plait_starts_with(text, swaps[i][0])) {
                plait_text_append_bytes(copy, copied, (size_t)(text - copied));
                plait_text_append(copy, swaps[i][1]);
                copied = text + strlen(swaps[i][0]);
            }
        }
    }
    plait_text_append(copy, copied);
}

/* Makes one row for each line. The rows are not yet split into cells. */
static plait_status cut_lines(const char *text, plait_table *table) {
    copy_plainly(text, &table->text);
    PLAIT_TRY(plait_text_status(&table->text));
    int64_t line = 0, capacity = 0;
    for (char *next = table->text.data; *next;) {
        if (table->count == capacity) {
            capacity = 2 * capacity + 64;
            plait_row *rows = plait_reallocate(table->rows, (size_t)capacity, sizeof *rows);
            if (!rows)
                return PLAIT_ERROR_MEMORY;
            table->rows = rows;
        }
        table->rows[table->count++] = cut_line(&next, &line);
    }
    return PLAIT_OK;
}

/* Copies the cell at `*from` to `to`, which may be the same place, and returns its length. */
static size_t copy_cell(const char **from, char separator, char *to) {
    const char *at = *from + strspn(*from, separator == '\t' ? " " : BLANKS);
    const char *quote = find_closing_quote(at);
    size_t length = 0;
    if (quote) {
        for (at += 1 + strspn(at + 1, BLANKS); at < quote; at += *at == '"' ? 2 : 1)
            to[length++] = *at;
        at++;
    }
    while (*at && *at != separator && !(separator == ' ' && *at == '\t'))
        to[length++] = *at++;
    while (length > 0 && is_among(to[length - 1], BLANKS))
        length--;
    *from = at;
    return length;
}

/* Splits `line` into the row's cells, which may overwrite it. Returns whether it had a separator.
 */
static bool split(const char *line, char separator, plait_row *row) {
    /* A one-column CSV writes an empty cell as "". */
    row->count = strcmp(line, "\"\"") == 0;
    char *to = row->cells;
    for (int64_t index = 1;; index++) {
        size_t length = copy_cell(&line, separator, to);
        bool last = !*line++;
        to[length] = '\0';
        to += length + 1;
        row->count = length > 0 ? index : row->count;
        if (last)
            return index > 1;
    }
}

static int64_t count_numbers(const plait_row *row) {
    int64_t numbers = 0;
    const char *cell = row->cells;
    for (int64_t i = 0; i < row->count; i++, cell = plait_cell_next(cell))
        numbers += is_number(cell);
    return numbers;
}

typedef struct score {
    int64_t numbers, others; /* the cells of each kind, on lines that this separator splits */
} score;

/* Scores a separator on the last lines of the file, since the first may be titles. */
static score try_separator(const plait_table *table, char separator, plait_row *scratch) {
    score total = {0};
    for (int64_t i = table->count - 1, tried = 0; i >= 0 && tried < SAMPLED_LINES; i--) {
        const plait_row *line = &table->rows[i];
        if (line->comment || !strpbrk(line->cells, DIGITS))
            continue;
        tried++;
        int64_t numbers = split(line->cells, separator, scratch) ? count_numbers(scratch) : 0;
        total.numbers += numbers;
        total.others += numbers > 0 ? scratch->count - numbers : 0;
    }
    return total;
}

/* The separator is the one that gives the most numbers, and then the fewest other cells. */
static plait_status split_lines(plait_table *table) {
    plait_row scratch = {.cells = plait_allocate(table->text.length + 1, 1)};
    if (!scratch.cells)
        return PLAIT_ERROR_MEMORY;
    score best = {0};
    table->separator = ' ';
    for (const char *separator = SEPARATORS; *separator; separator++) {
        score tried = try_separator(table, *separator, &scratch);
        /* Prefer tabs: spaces split wherever tabs do, but also within names like "EEG 001". */
        if (*separator == ' ' && table->separator == '\t' && tried.numbers <= 2 * best.numbers)
            continue;
        if (tried.numbers > best.numbers ||
            (tried.numbers == best.numbers && tried.others < best.others)) {
            best = tried;
            table->separator = *separator;
        }
    }
    plait_free(scratch.cells);
    if (best.numbers == 0)
        table->separator = '\t'; /* one column, whose heading may have spaces */
    for (int64_t i = 0; i < table->count; i++)
        split(table->rows[i].cells, table->separator, &table->rows[i]);
    return PLAIT_OK;
}

static bool has_cells(const plait_row *row) {
    return row->count > 0 && !row->comment;
}

/* Whether a cell is a word: not a number, a mistyped number, or a missing value such as "NaN". */
static bool is_word(const char *cell) {
    bool wide_digit = plait_starts_with(cell, "\xEF\xBC") && (cell[2] & 0xF0) == 0x90;
    if (wide_digit || is_error_value(cell) ||
        plait_heading_is(cell, " nan na nat inf infinity none null missing true false "))
        return false;
    int run = 0;
    for (const char *at = cell; *at && run < 3; at++)
        run = is_letter(*at) ? run + 1 : 0;
    return run == 3 || (is_letter(*cell) && !is_among(cell[1], ".,"));
}

/* Whether a line above the data is a title or a header, and not a first row with a fault in it.
 * `model` is a later row of data. A title with a number in it, such as "Subject 12", must be set
 * off from the data, or it could not be told from "about 12". */
static bool is_title(const plait_row *row, const plait_row *model) {
    int64_t words = 0, numbers = count_numbers(row);
    const char *cell = row->cells, *last_word = strrchr(cell, ' ');
    for (int64_t i = 0; i < row->count; i++, cell = plait_cell_next(cell))
        words += is_word(cell);
    numbers += row->count == 1 && last_word && is_number(last_word + 1);
    if (words == 0 || numbers == 0)
        return words > 0;
    bool set_off = !has_cells(row + 1) || count_numbers(row + 1) < row[1].count;
    return set_off && (row->count == 1 || row->count != model->count) && 2 * words >= numbers;
}

/* Whether the row is pandas' default header: an empty cell above the index, then 0, 1, 2... */
static bool numbers_columns(const plait_row *row) {
    const char *cell = row->cells;
    for (int64_t i = 0, number = 0; i + 1 < row->count; i++)
        if (!plait_parse_integer(cell = plait_cell_next(cell), &number) || number != i)
            return false;
    return row->count > 1 && !*row->cells;
}

/* Sets the header, and returns the index of the line after the titles and the header. */
static int64_t find_data(plait_table *table, plait_header_test *is_header, const void *context) {
    const plait_row *rows = table->rows, *model = NULL;
    for (int64_t i = table->count - 1; i >= 0 && !model; i--)
        model = has_cells(&rows[i]) && count_numbers(&rows[i]) > 0 ? &rows[i] : NULL;
    for (int64_t i = 0; i < table->count; i++) {
        if (has_cells(&rows[i]) && count_numbers(&rows[i]) == rows[i].count)
            break;
        /* A comment such as "# x and y" is a sentence, unless it has a word for each column. */
        bool sentence =
            rows[i].comment && table->separator == ' ' && model && rows[i].count != model->count;
        if (!sentence && is_header(&rows[i], context) &&
            (!table->recognised || table->header.comment)) {
            table->header = rows[i];
            table->recognised = true;
        }
        if (table->recognised && !table->header.comment)
            return i + 1;
    }
    int64_t first = 0;
    for (; model && &rows[first] < model; first++) {
        const plait_row *row = &rows[first];
        if (table->recognised && row->line == table->header.line)
            return first + 1;
        if (!has_cells(row))
            continue;
        if (!is_title(row, model) && !(numbers_columns(row) && *model->cells))
            break;
        table->header = table->recognised            ? table->header
                        : row->count == model->count ? *row
                                                     : (plait_row){0};
    }
    return first;
}

/* Keeps only the data rows. In a one-column table an empty line between them is an error, since it
 * could be a missing value, unless a comment follows it. */
static plait_status keep_data(plait_table *table, int64_t first) {
    int64_t kept = 0, empty_line = 0, gap = 0;
    for (int64_t i = first; i < table->count; i++) {
        plait_row row = table->rows[i];
        if (has_cells(&row)) {
            table->rows[kept++] = row;
            table->width = plait_max(table->width, row.count);
            gap = gap ? gap : empty_line;
        }
        empty_line = row.count == 0 && !row.comment && kept > 0 ? row.line : 0;
    }
    table->count = kept;
    if (kept == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no numbers");
    if (gap && table->width == 1)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 " is empty: give its value, or remove the line", gap);
    return PLAIT_OK;
}

/* Checks that all rows are equally wide. Under a header, trailing cells may be missing. */
static plait_status check_widths(plait_table *table) {
    const plait_row *model = table->header.count > 0 ? &table->header : table->rows;
    bool exact = table->header.count == 0 || table->separator == ' ';
    table->width = model->count;
    for (const plait_row *row = table->rows; row < table->rows + table->count; row++)
        if (row->count > model->count || (exact && row->count < model->count))
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "line %" PRId64 " has %" PRId64 " values, and line %" PRId64
                              " has %" PRId64 "%s",
                              row->line, row->count, model->line, model->count,
                              table->separator == ',' ? " (each comma separates two values)" : "");
    return PLAIT_OK;
}

/* Detects a number that was split at its decimal comma or thousands separator. The sign is a cell
 * that nobody would write as a value: "000" of "15,000", "05" of "0,05" or "-0" of "-0,5". */
static plait_status check_split_numbers(const plait_table *table) {
    if (table->recognised || !is_among(table->separator, ", "))
        return PLAIT_OK;
    for (const plait_row *row = table->rows; row < table->rows + table->count; row++) {
        const char *left = row->cells;
        for (int64_t i = 1, whole = 0; i < row->count; i++, left = plait_cell_next(left)) {
            const char *right = plait_cell_next(left);
            bool padded = *right == '0' && right[1] && !(*left == '0' && left[1]);
            bool joined = table->separator == ' '
                              ? padded && strlen(right) == 3
                              : padded || (row->count == 2 && strcmp(left, "-0") == 0);
            if (joined && plait_parse_integer(left, &whole) && !right[strspn(right, DIGITS)])
                return PLAIT_FAIL(PLAIT_ERROR_DATA,
                                  "line %" PRId64 ": the %s in '%s%c%s' may lie within one number: "
                                  "write decimals with a point, and do not group thousands",
                                  row->line, table->separator == ',' ? "comma" : "space", left,
                                  table->separator, right);
        }
    }
    return PLAIT_OK;
}

/* Drops leading columns that are empty in every row: a table need not start in a sheet's column
 * A. */
static void drop_margin(plait_table *table) {
    if (table->count == 1 && table->header.count == 0 && table->separator != '\t')
        return;
    int64_t margin = INT64_MAX;
    for (int64_t i = -(table->header.count > 0); i < table->count; i++) {
        const plait_row *row = i < 0 ? &table->header : &table->rows[i];
        int64_t empty = 0;
        while (empty < row->count - 1 && !row->cells[empty])
            empty++;
        margin = plait_min(margin, empty);
    }
    for (int64_t i = -(table->header.count > 0); i < table->count; i++) {
        plait_row *row = i < 0 ? &table->header : &table->rows[i];
        row->cells += margin;
        row->count -= margin;
    }
}

plait_status plait_table_parse(const plait_text *contents, plait_header_test *is_header,
                               const void *context, plait_table *table) {
    *table = (plait_table){0};
    const char *text = NULL;
    PLAIT_TRY(plait_metadata_text(contents, &text));
    PLAIT_TRY(plait_require_utf8(text));
    PLAIT_TRY(cut_lines(text, table));
    PLAIT_TRY(split_lines(table));
    PLAIT_TRY(keep_data(table, find_data(table, is_header, context)));
    drop_margin(table);
    PLAIT_TRY(check_split_numbers(table));
    return check_widths(table);
}

void plait_table_release(plait_table *table) {
    plait_free(table->rows);
    plait_text_release(&table->text);
}

const char *plait_row_cell(const plait_row *row, int64_t column) {
    if (column >= row->count)
        return "";
    const char *cell = row->cells;
    while (column-- > 0)
        cell = plait_cell_next(cell);
    return cell;
}

bool plait_heading_is(const char *heading, const char *names) {
    char word[LONGEST_HEADING + 3] = " ";
    size_t length = 1;
    for (const char *at = heading; *at && length <= LONGEST_HEADING; at++) {
        if (plait_starts_with(at, "\u00B5") || plait_starts_with(at, "\u03BC") ||
            plait_starts_with(at, "\u039C")) {
            word[length++] = 'u';
            at++;
        } else if (is_letter(*at) || plait_is_digit(*at)) {
            word[length++] = (char)plait_to_lower(*at);
        }
    }
    word[length] = ' ';
    return strstr(names, word) != NULL;
}

static void note_mark(plait_table *table, const plait_row *row, const char *cell, bool whole) {
    const char *digits = cell + is_among(*cell, "+-"), *mark = digits + strspn(digits, DIGITS);
    if (!is_among(*mark, ".,"))
        return;
    bool comma = *mark == ',';
    bool grouped = mark > digits && mark - digits <= 3 && *digits != '0' &&
                   strspn(mark + 1, DIGITS) == 3 && !mark[4];
    /* A file with semicolons usually comes from a locale where a point groups thousands. */
    bool doubtful = grouped && (comma || whole || table->separator == ';');
    plait_table_mark *noted = doubtful ? &table->doubtful[comma] : &table->certain[comma];
    if (!noted->cell)
        *noted = (plait_table_mark){.cell = cell, .line = row->line};
}

plait_status plait_table_number(plait_table *table, const plait_row *row, const char *cell,
                                bool whole, double *number) {
    if (!*cell)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "line %" PRId64 " has an empty cell", row->line);
    char pointed[128] = "";
    const char *comma = strchr(cell, ',');
    if (comma && strlen(cell) < sizeof pointed) {
        memcpy(pointed, cell, strlen(cell) + 1);
        pointed[comma - cell] = '.';
    }
    if (!is_number(cell) || !plait_parse_double(comma ? pointed : cell, number))
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA, "line %" PRId64 ": '%.40s' is not a finite number%s", row->line, cell,
            comma ? "; a comma may separate the values of every line, or start decimals" : "");
    note_mark(table, row, cell, whole);
    return PLAIT_OK;
}

plait_status plait_table_check_marks(const plait_table *table) {
    const plait_table_mark *point = &table->certain[0], *comma = &table->certain[1];
    if (point->cell && comma->cell)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "line %" PRId64 " has a point in '%.40s', and line %" PRId64
                          " a comma in '%.40s': use one decimal mark, and do not group thousands",
                          point->line, point->cell, comma->line, comma->cell);
    for (int i = 0; i < 2; i++)
        if (table->doubtful[i].cell && !table->certain[i].cell)
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "line %" PRId64 ": the %s in '%s' may group thousands or start "
                              "decimals: leave it out, or give another number of decimals",
                              table->doubtful[i].line, i ? "comma" : "point",
                              table->doubtful[i].cell);
    return PLAIT_OK;
}
