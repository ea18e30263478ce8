/* Feeding arbitrary bytes to the parsers, under libFuzzer or the seeded test.
 *
 * An input is a text, and then any files, each after a line "==> NAME". */
#ifndef PLAIT_TESTS_FUZZ_H
#define PLAIT_TESTS_FUZZ_H

#include "base/text.h"

#include <plait/signal.h>

enum {
    MEMORY = 16 << 20 /* the cap on a reader or a plan */
};

typedef struct fuzz_target {
    const char *name;        /* also of its folder of seeds */
    bool (*run)(char *text); /* in the folder of the input's files; true if it was accepted */
} fuzz_target;

/* Ends with a row that has no name. */
extern const fuzz_target fuzz_targets[];

/* Makes a temporary folder the working directory, until the process exits. */
void fuzz_start(void);

bool fuzz_run(const fuzz_target *target, const void *input, size_t size);

/* A copy of an input that is not empty, with one change: most often, an extreme for a number. */
plait_text fuzz_damage(const char *input, size_t size, uint64_t *seed);

/* Aborts, which is how a fuzzer learns of a broken promise. */
#define REQUIRE(condition) fuzz_require(condition, #condition)
void fuzz_require(bool holds, const char *condition);

/* Whether a call succeeded. If not, it must have blamed the input: not the memory, or our kernels.
 */
bool accepted(plait_status status);

/* Takes the first line off `*text`; NULL if that is empty. */
const char *next_line(char **text);

/* Whether any path in a text would stay within the working directory. */
bool stays_inside(const char *text);

/* With one thread. Each input gets its own, since a device keeps the code that it has built. */
plait_device *open_cpu(void);

/* The lines are a path, and then what --raw and --probe take. */
bool fuzz_recording(char *text);

/* The text is a path. */
bool fuzz_matrix(char *text);

/* The first line is a file of events, and each further one a line to find in in.bin. */
bool fuzz_events(char *text);

/* The lines are an output that has a record, and the input of its run. */
bool fuzz_record(char *text);

/* The lines are an output, the frames to which in.dat is stretched, a stage, and JSON that is laid
 * over the journal's head and over its checkpoints. The rest is added to the file as it is. */
bool fuzz_journal(char *text);

/* Likewise, but the JSON is laid over each assignment and over each receipt. */
bool fuzz_assembly(char *text);

/* The text is what the cache holds. The file "cgroup" names groups in the working directory. */
bool fuzz_machine(char *text);

/* Each line is a word of a command line. Every value is also read as each kind that an option or a
 * variable of the environment takes. */
bool fuzz_options(char *text);

/* Each line is a stage. */
bool fuzz_stages(char *text);

bool fuzz_spec(char *text);
bool fuzz_kernel(char *text);

/* The lines are an expression, whose arrays are named after their types, and the result's type. */
bool fuzz_expression(char *text);

#endif
