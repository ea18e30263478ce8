#include "base/network.h"

#include "base/error.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

struct sockaddr_in plait_loopback_address(uint16_t port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons(port),
                                .sin_addr = {.s_addr = htonl(INADDR_LOOPBACK)}};
}

bool plait_socket_is_closed(int socket) {
    struct pollfd watched = {.fd = socket, .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0;
}

plait_status plait_make_secret(char *digits, size_t length) {
    if (getentropy(digits, length) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_IO, "cannot get random bytes: %s", strerror(errno));
    for (size_t i = 0; i < length; i++)
        digits[i] = "0123456789abcdef"[(unsigned char)digits[i] % 16];
    digits[length] = '\0';
    return PLAIT_OK;
}
