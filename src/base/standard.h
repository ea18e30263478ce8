/* Bytes from standard input and to standard output, without the C library's buffers. */
#ifndef PLAIT_BASE_STANDARD_H
#define PLAIT_BASE_STANDARD_H

#include <plait/status.h>

/* Whether the path is "-", which stands for either. */
bool plait_path_is_standard(const char *path);

/* Waits for `count` bytes. `*got` is less only at the end of the input. */
plait_status plait_standard_read(void *bytes, size_t count, size_t *got);

/* Writes all `count` bytes or fails. */
plait_status plait_standard_write(const void *bytes, size_t count);

/* These fail if it is a terminal, which has no use for samples. */
plait_status plait_standard_check_input(void);
plait_status plait_standard_check_output(void);

/* Names under which the file behind each can be inspected. */
#define PLAIT_STANDARD_INPUT_PATH "/dev/stdin"
#define PLAIT_STANDARD_OUTPUT_PATH "/dev/stdout"

#endif
