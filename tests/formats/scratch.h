/* Tests that make files. Each runs in an empty folder of its own. */
#ifndef PLAIT_TESTS_SCRATCH_H
#define PLAIT_TESTS_SCRATCH_H

#include "support/check.h"

#include <plait/file.h>

#define scratch_test(name) cmocka_unit_test_setup_teardown(name, enter_scratch, leave_scratch)

int enter_scratch(void **state);
int leave_scratch(void **state);

void put_bytes(const char *path, const void *bytes, size_t count);
void put_text(const char *path, const char *text);

/* A sparse file. */
void put_zeros(const char *path, int64_t count);

/* The contents of a file, until the next call. */
const char *contents(const char *path);
void expect_in_file(const char *path, const char *words);

/* The folder holds just these names, which are in order and parted by blanks. */
void expect_files(const char *names);

/* Collects the warnings for expect_warning. */
plait_observer listener(void);

/* Since the last call, a warning had these words; or with NULL, there was none. */
void expect_warning(const char *words);

plait_recording *open_file(const char *path, const char *raw);
plait_status try_to_open(const char *path, const char *raw);

/* Writes all of a recording, in several calls. */
plait_status save(plait_recording *recording, const char *path, bool force);

const plait_channel *channel_of(const plait_recording *recording, int index);
int64_t frames_of(const plait_recording *recording);
void expect_same_samples(plait_recording *a, plait_recording *b);

#endif
