#include "arguments.h"

#include <plait/memory.h>

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_THREADS = 4096
};

static const char *const option_words[OPTION_COUNT] = {
    [OPTION_DEVICE] = "--device",
    [OPTION_RAW] = "--raw",
    [OPTION_DTYPE] = "--dtype",
    [OPTION_CODEC] = "--codec",
    [OPTION_METADATA] = "--metadata",
    [OPTION_START] = "--start",
    [OPTION_STOP] = "--stop",
    [OPTION_CHANNELS] = "--channels",
    [OPTION_SECONDS] = "--seconds",
    [OPTION_SEED] = "--seed",
    [OPTION_THREADS] = "--threads",
    [OPTION_CHUNK] = "--chunk",
    [OPTION_MEMORY] = "--memory",
    [OPTION_FORCE] = "--force",
    [OPTION_RESUME] = "--resume",
    [OPTION_MAX_GAP] = "--max-gap",
    [OPTION_CLOSE_GAPS] = "--close-gaps",
    [OPTION_LFP] = "--lfp",
    [OPTION_QUIET] = "--quiet",
    [OPTION_JSON] = "--json",
    [OPTION_FAST] = "--fast",
    [OPTION_STREAM] = "--stream",
    [OPTION_PROBE] = "--probe",
    [OPTION_UNIT] = "--unit",
    [OPTION_KIND] = "--kind",
    [OPTION_BAD] = "--bad",
    [OPTION_THEN] = "--then",
    [OPTION_CONTIGUOUS] = "--contiguous",
    [OPTION_SESSION] = "--session",
    [OPTION_TIMES] = "--times",
    [OPTION_CLOCK] = "--clock",
    [OPTION_TO_STREAM] = "--to-stream",
    [OPTION_SYNC] = "--sync",
    [OPTION_TO_SYNC] = "--to-sync",
    [OPTION_OFFSET] = "--offset",
    [OPTION_SCHEMA] = "--schema",
    [OPTION_SPEC] = "--spec",
    [OPTION_PRESET] = "--preset",
    [OPTION_DRY_RUN] = "--dry-run",
    [OPTION_INPUT] = "--input",
    [OPTION_THRESHOLD] = "--threshold",
    [OPTION_LEVEL] = "--level",
    [OPTION_SIGN] = "--sign",
    [OPTION_CROSSINGS] = "--crossings",
    [OPTION_EXCLUSION] = "--exclusion",
    [OPTION_RADIUS] = "--radius",
    [OPTION_SAMPLE] = "--sample",
    [OPTION_COVARIANCE] = "--covariance",
    [OPTION_COMPONENTS] = "--components",
    [OPTION_LENGTH] = "--length",
    [OPTION_STEP] = "--step",
    [OPTION_PADDED] = "--padded",
    [OPTION_WINDOW] = "--window",
    [OPTION_DETREND] = "--detrend",
    [OPTION_SCALING] = "--scaling",
    [OPTION_OUTPUT] = "--output",
    [OPTION_REPORT] = "--report",
    [OPTION_TITLE] = "--title",
    [OPTION_LINE] = "--line",
    [OPTION_EVENTS] = "--events",
    [OPTION_AVERAGE] = "--average",
    [OPTION_BEFORE] = "--before",
    [OPTION_AFTER] = "--after",
    [OPTION_KEEP_BASELINE] = "--keep-baseline",
    [OPTION_POOL] = "--pool",
    [OPTION_PORT] = "--port",
    [OPTION_NO_OPEN] = "--no-open",
};

const char *option_word(option_name name) {
    return option_words[name];
}

const option *option_find(const option *accepted, const char *word) {
    word = strcmp(word, "-o") == 0 ? option_word(OPTION_OUTPUT) : word;
    size_t length = strcspn(word, "=");
    for (; accepted->help; accepted++) {
        const char *known = option_word(accepted->name);
        if (strlen(known) == length && strncmp(known, word, length) == 0)
            return accepted;
    }
    return NULL;
}

int choice_length(const char *choices) {
    return (int)strcspn(choices, ", ");
}

const char *choice_next(const char *choices) {
    const char *end = choices + choice_length(choices);
    return end + (strncmp(end, " or ", 4) == 0 ? 4 : strspn(end, ", "));
}

static plait_status add_correction(arguments *parsed, option_name name, const char *value) {
    if (parsed->correction_count == MOST_CORRECTIONS)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "--unit, --kind and --bad can come up to %d times",
                          MOST_CORRECTIONS);
    parsed->corrections[parsed->correction_count].name = name;
    parsed->corrections[parsed->correction_count++].value = value;
    return PLAIT_OK;
}

/* Parses the option at words[*at], and advances `*at` to its value if that is a separate word. */
static plait_status take_option(char **words, int count, int *at, const option *accepted,
                                arguments *parsed) {
    const char *word = words[*at];
    size_t length = strcspn(word, "=");
    const option *found = option_find(accepted, word);
    if (!found)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "unknown option '%.*s': --help lists the options",
                          (int)length, word);
    const char *name = option_word(found->name), *value = word[length] ? word + length + 1 : NULL;
    if (!found->value && value)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "%s takes no value", name);
    if (found->value && !value) {
        if (*at + 1 == count || strncmp(words[*at + 1], "--", 2) == 0)
            return plait_fail(PLAIT_ERROR_ARGUMENT, "%s needs a value: %s", name, found->value);
        value = words[++*at];
    }
    /* A repeated option normally overrides the earlier one. These are refused instead, because a
     * user would expect their values to add up. */
    bool seems_to_add = found->name == OPTION_PRESET || found->name == OPTION_SPEC ||
                        found->name == OPTION_CHANNELS || found->name == OPTION_EVENTS;
    if (seems_to_add && parsed->options[found->name])
        return plait_fail(PLAIT_ERROR_ARGUMENT, "%s is given twice", name);
    if (found->name == OPTION_THEN && parsed->later_part_count == MOST_LATER_PARTS)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "%s can come up to %d times", name,
                          MOST_LATER_PARTS);
    if (found->name == OPTION_THEN)
        parsed->later_parts[parsed->later_part_count++] = value;
    if (found->name == OPTION_LINE && parsed->line_count == MOST_LINES)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "%s can come up to %d times", name, MOST_LINES);
    if (found->name == OPTION_LINE)
        parsed->lines[parsed->line_count++] = value;
    if (found->name == OPTION_UNIT || found->name == OPTION_KIND || found->name == OPTION_BAD)
        return add_correction(parsed, found->name, value);
    parsed->options[found->name] = value ? value : "";
    return PLAIT_OK;
}

plait_status arguments_parse(char **words, int count, const option *accepted, arguments *parsed) {
    *parsed = (arguments){.operands = words};
    bool only_operands = false;
    plait_status status = PLAIT_OK;
    for (int at = 0; at < count && status == PLAIT_OK; at++) {
        char *word = words[at];
        if (only_operands || word[0] != '-' || word[1] == '\0')
            words[parsed->operand_count++] = word;
        else if (strcmp(word, "--") == 0)
            only_operands = true;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            parsed->help = true;
        else
            status = take_option(words, count, &at, accepted, parsed);
    }
    return status;
}

static bool append(char **text, char separator, const char *more) {
    size_t start = *text ? strlen(*text) + 1 : 0, bytes = strlen(more) + 1;
    char *longer = realloc(*text, start + bytes);
    if (!longer)
        return false;
    if (start > 0)
        longer[start - 1] = separator;
    memcpy(longer + start, more, bytes);
    *text = longer;
    return true;
}

/* A spec's value is in `options`; the command line's values are appended to it. */
plait_status arguments_join(const arguments *parsed, option_name name, char separator,
                            char **text) {
    *text = NULL;
    bool fits = !parsed->options[name] || append(text, separator, parsed->options[name]);
    for (int i = 0; fits && i < parsed->correction_count; i++)
        if (parsed->corrections[i].name == name)
            fits = append(text, separator, parsed->corrections[i].value);
    return fits ? PLAIT_OK
                : plait_fail(PLAIT_ERROR_MEMORY, "out of memory for %s", option_word(name));
}

plait_status arguments_integer(const arguments *parsed, option_name name, int64_t least,
                               int64_t most, int64_t *value) {
    const char *text = parsed->options[name];
    if (!text)
        return PLAIT_OK;
    char *end = NULL;
    errno = 0;
    *value = strtoll(text, &end, 10);
    if (end != text && *end == '\0' && errno == 0 && *value >= least && *value <= most)
        return PLAIT_OK;
    if (most == INT64_MAX)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "%s must be a whole number, %" PRId64 " or more, not '%s'",
                          option_word(name), least, text);
    return plait_fail(PLAIT_ERROR_ARGUMENT,
                      "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                      option_word(name), least, most, text);
}

plait_status arguments_threads(const arguments *parsed, int *value) {
    int64_t threads = *value;
    plait_status status = arguments_integer(parsed, OPTION_THREADS, 1, MOST_THREADS, &threads);
    *value = (int)threads;
    return status;
}

plait_status arguments_number(const arguments *parsed, option_name name, double *value) {
    const char *text = parsed->options[name];
    if (!text)
        return PLAIT_OK;
    char *end = NULL;
    *value = strtod(text, &end);
    if (end != text && *end == '\0' && isfinite(*value) && *value >= 0)
        return PLAIT_OK;
    return plait_fail(PLAIT_ERROR_ARGUMENT, "%s must be a number that is not negative, not '%s'",
                      option_word(name), text);
}

plait_status arguments_choice(const arguments *parsed, option_name name, const char *choices,
                              int *value) {
    const char *text = parsed->options[name], *choice = choices;
    if (!text)
        return PLAIT_OK;
    for (*value = 0; *choice; ++*value, choice = choice_next(choice))
        if (strlen(text) == (size_t)choice_length(choice) &&
            strncmp(text, choice, strlen(text)) == 0)
            return PLAIT_OK;
    return plait_fail(PLAIT_ERROR_ARGUMENT, "%s must be %s, not '%s'", option_word(name), choices,
                      text);
}

plait_status arguments_bytes(const arguments *parsed, option_name name, int64_t *value) {
    const char *text = parsed->options[name];
    if (text && plait_memory_parse_size(text, value) != PLAIT_OK)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "%s must be a size such as 512M or 2G, not '%s'",
                          option_word(name), text);
    return PLAIT_OK;
}
