/* Parsing a command line, in which options may come anywhere among the operands. */
#ifndef PLAIT_CLI_ARGUMENTS_H
#define PLAIT_CLI_ARGUMENTS_H

#include <plait/status.h>

typedef enum option_name {
    OPTION_DEVICE,
    OPTION_RAW,
    OPTION_STREAM,
    OPTION_PROBE,
    OPTION_UNIT,
    OPTION_KIND,
    OPTION_BAD,
    OPTION_THEN,
    OPTION_CONTIGUOUS,
    OPTION_DTYPE,
    OPTION_CODEC,
    OPTION_METADATA,
    OPTION_START,
    OPTION_STOP,
    OPTION_CHANNELS,
    OPTION_SECONDS,
    OPTION_SEED,
    OPTION_THREADS,
    OPTION_CHUNK,
    OPTION_MEMORY,
    OPTION_FAST,
    OPTION_FORCE,
    OPTION_RESUME,
    OPTION_MAX_GAP,
    OPTION_CLOSE_GAPS,
    OPTION_LFP,
    OPTION_QUIET,
    OPTION_JSON,
    OPTION_SESSION,
    OPTION_TIMES,
    OPTION_CLOCK,
    OPTION_TO_STREAM,
    OPTION_SYNC,
    OPTION_TO_SYNC,
    OPTION_OFFSET,
    OPTION_SCHEMA,
    OPTION_SPEC,
    OPTION_PRESET,
    OPTION_DRY_RUN,
    OPTION_INPUT,
    OPTION_THRESHOLD,
    OPTION_LEVEL,
    OPTION_SIGN,
    OPTION_CROSSINGS,
    OPTION_EXCLUSION,
    OPTION_RADIUS,
    OPTION_SAMPLE,
    OPTION_COVARIANCE,
    OPTION_COMPONENTS,
    OPTION_LENGTH,
    OPTION_STEP,
    OPTION_PADDED,
    OPTION_WINDOW,
    OPTION_DETREND,
    OPTION_SCALING,
    OPTION_OUTPUT,
    OPTION_REPORT,
    OPTION_TITLE,
    OPTION_LINE,
    OPTION_EVENTS,
    OPTION_AVERAGE,
    OPTION_BEFORE,
    OPTION_AFTER,
    OPTION_KEEP_BASELINE,
    OPTION_POOL,
    OPTION_PORT,
    OPTION_NO_OPEN,
    OPTION_COUNT
} option_name;

/* An option that a command accepts. A list of them ends with an entry whose `help` is NULL. */
typedef struct option {
    option_name name;
    /* NULL for a flag. Otherwise its choices, as "a, b or c", or a name in capitals, of which the
     * shell completes FILE and IN as paths. */
    const char *value;
    const char *help;
} option;

enum {
    MOST_LATER_PARTS = 999,
    MOST_LINES = 256,
    MOST_CORRECTIONS = 256
};

typedef struct arguments {
    char **operands;
    int operand_count;
    const char *options[OPTION_COUNT];         /* NULL if not given; "" for a flag that was */
    const char *later_parts[MOST_LATER_PARTS]; /* the value of each --then */
    int later_part_count;
    const char *lines[MOST_LINES + 1]; /* the value of each --line, up to a NULL */
    int line_count;
    struct {
        option_name name;
        const char *value;
    } corrections[MOST_CORRECTIONS]; /* each --unit, --kind and --bad */
    int correction_count;
    bool help;
} arguments;

/* "--device" and so on. */
const char *option_word(option_name name);

/* Finds the option that `word` ("--name" or "--name=value") names, or returns NULL. */
const option *option_find(const option *accepted, const char *word);

/* In a list such as "a, b or c": the length of the first choice, and the list without it. */
int choice_length(const char *choices);
const char *choice_next(const char *choices);

/* Takes "--name value" and "--name=value"; after "--" everything is an operand. The operands are
 * moved to the front of `words`. */
plait_status arguments_parse(char **words, int count, const option *accepted, arguments *parsed);

/* Joins all values of --unit, --kind or --bad into a string, which the caller frees. NULL if
 * none. */
plait_status arguments_join(const arguments *parsed, option_name name, char separator, char **text);

/* These leave `*value` alone if the option was not given. */
plait_status arguments_integer(const arguments *parsed, option_name name, int64_t least,
                               int64_t most, int64_t *value);
plait_status arguments_threads(const arguments *parsed, int *value);

/* A finite number that is not negative. */
plait_status arguments_number(const arguments *parsed, option_name name, double *value);

/* The index of one of `choices`, which are written as "a, b or c". */
plait_status arguments_choice(const arguments *parsed, option_name name, const char *choices,
                              int *value);

/* A number of bytes, with K, M, G or T for powers of 1024. */
plait_status arguments_bytes(const arguments *parsed, option_name name, int64_t *value);

#endif
