#include "base/standard.h"

#include "base/error.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

bool plait_path_is_standard(const char *path) {
    return strcmp(path, "-") == 0;
}

/* Whether a failed call is worth making again. Some parents leave their pipes non-blocking. */
static bool wait_for(int descriptor, short event) {
    if (errno == EAGAIN)
        return poll(&(struct pollfd){descriptor, event, 0}, 1, -1) >= 0 || errno == EINTR;
    return errno == EINTR;
}

plait_status plait_standard_read(void *bytes, size_t count, size_t *got) {
    for (*got = 0; *got < count;) {
        ssize_t more = read(STDIN_FILENO, (char *)bytes + *got, count - *got);
        if (more == 0)
            break;
        if (more > 0)
            *got += (size_t)more;
        else if (!wait_for(STDIN_FILENO, POLLIN))
            return plait_fail_system(errno, "read", "standard input");
    }
    return PLAIT_OK;
}

plait_status plait_standard_write(const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t more = write(STDOUT_FILENO, (const char *)bytes + done, count - done);
        if (more >= 0)
            done += (size_t)more;
        else if (!wait_for(STDOUT_FILENO, POLLOUT))
            return plait_fail_system(errno, "write", "standard output");
    }
    return PLAIT_OK;
}

static plait_status refuse_terminal(int descriptor, const char *name) {
    if (isatty(descriptor))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "standard %s is a terminal: '-' is for a pipe",
                          name);
    return PLAIT_OK;
}

plait_status plait_standard_check_input(void) {
    return refuse_terminal(STDIN_FILENO, "input");
}

plait_status plait_standard_check_output(void) {
    return refuse_terminal(STDOUT_FILENO, "output");
}
