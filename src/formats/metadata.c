#include "formats/metadata.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/number.h"
#include "base/path.h"
#include "recording/json.h"

#include <inttypes.h>
#include <string.h>

plait_status plait_metadata_text(const plait_text *contents, const char **text) {
    *text = plait_text_string(contents);
    if (contents->length == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is empty");
    if (strlen(*text) != contents->length)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is binary data or UTF-16, and must be UTF-8");
    if (plait_starts_with(*text, "\xEF\xBB\xBF"))
        *text += 3;
    return PLAIT_OK;
}

/* The length of the JSON string that starts at `quote`, which may be unterminated. */
static size_t measure_string(const char *quote) {
    size_t length = 1;
    while (quote[length] && quote[length] != '"')
        length += quote[length] == '\\' && quote[length + 1] ? 2 : 1;
    return length + (quote[length] == '"');
}

static size_t measure_non_number(const char *text) {
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    for (size_t i = 0; i < PLAIT_COUNT(words); i++)
        if (*text == *words[i] && plait_starts_with(text, words[i]))
            return strlen(words[i]);
    return 0;
}

/* Copies JSON with NaN and Infinity replaced by null. It also limits the nesting depth, since the
 * parser is recursive. */
static plait_status make_strict(const char *text, plait_text *strict) {
    const char *copied = text;
    for (int64_t depth = 0; *text;) {
        depth += (*text == '{' || *text == '[') - (*text == '}' || *text == ']');
        if (depth > PLAIT_METADATA_DEPTH)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is nested deeper than the limit of %d",
                              PLAIT_METADATA_DEPTH);
        size_t length = measure_non_number(text);
        if (length > 0) {
            plait_text_append_bytes(strict, copied, (size_t)(text - copied));
            plait_text_append(strict, "null");
            copied = text += length;
        } else {
            text += *text == '"' ? measure_string(text) : 1;
        }
    }
    plait_text_append(strict, copied);
    return plait_text_status(strict);
}

plait_status plait_metadata_parse_json(const plait_text *contents, json_t **json) {
    *json = NULL;
    const char *text = NULL;
    PLAIT_TRY(plait_metadata_text(contents, &text));
    plait_text strict = {0};
    plait_status status = make_strict(text, &strict);
    if (status == PLAIT_OK)
        status = plait_json_parse(plait_text_string(&strict), json);
    plait_text_release(&strict);
    return status;
}

plait_status plait_metadata_load_json(const char *path, json_t **json) {
    *json = NULL;
    plait_text contents = {0};
    plait_status status = plait_file_load(path, PLAIT_METADATA_BYTES, &contents);
    if (status == PLAIT_OK)
        status = plait_metadata_wrap_error(plait_metadata_parse_json(&contents, json), path);
    plait_text_release(&contents);
    return status;
}

plait_status plait_metadata_wrap_error(plait_status status, const char *path) {
    if (status == PLAIT_OK || status == PLAIT_ERROR_MEMORY)
        return status;
    status = status == PLAIT_ERROR_ARGUMENT ? PLAIT_ERROR_DATA : status;
    return PLAIT_FAIL(status, "cannot read '%s': %s", path, plait_last_error());
}

bool plait_metadata_is_unreadable(plait_status status, const char *path) {
    return status == PLAIT_ERROR_MEMORY ||
           (status == PLAIT_ERROR_IO && !plait_path_is_forbidden(path));
}

plait_status plait_metadata_rate(double hertz, plait_fraction *rate) {
    plait_digits digits = plait_format_double(hertz);
    if (!(hertz > 0) || plait_fraction_parse(digits.text, rate) != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s Hz is not a sample rate", digits.text);
    return PLAIT_OK;
}

plait_status plait_metadata_check_channels(int64_t channels) {
    if (channels < 1 || channels > PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it has %" PRId64 " channels, and a recording has from 1 to %d", channels,
                          PLAIT_MAX_CHANNELS);
    return PLAIT_OK;
}

bool plait_metadata_path_is_safe(const char *path) {
    for (const char *dots = path; (dots = strstr(dots, "..")); dots++)
        if ((dots == path || dots[-1] == '/') && (dots[2] == '/' || dots[2] == '\0'))
            return false;
    return *path && *path != '/';
}

const char *plait_metadata_string(const json_t *object, const char *key) {
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

bool plait_metadata_to_microvolts(plait_channel *channel) {
    static const struct {
        const char *unit;
        double microvolts;
    } units[] = {{"uV", 1},    {"\xC2\xB5V", 1}, {"\xCE\xBCV", 1},
                 {"nV", 1e-3}, {"mV", 1e3},      {"V", 1e6}};
    for (size_t i = 0; i < PLAIT_COUNT(units); i++) {
        if (plait_equal_ignoring_case(channel->unit, units[i].unit)) {
            channel->gain *= units[i].microvolts;
            channel->offset *= units[i].microvolts;
            channel->full_scale[0] *= units[i].microvolts;
            channel->full_scale[1] *= units[i].microvolts;
            channel->unit = "uV";
            return true;
        }
    }
    return false;
}
