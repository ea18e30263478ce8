/* What a server needs from the system, besides its HTTP library. */
#ifndef PLAIT_BASE_NETWORK_H
#define PLAIT_BASE_NETWORK_H

#include <plait/status.h>

#include <netinet/in.h>

/* A port of 127.0.0.1. */
struct sockaddr_in plait_loopback_address(uint16_t port);

/* Whether the other end has closed the connection, or the connection has failed. Never waits. */
bool plait_socket_is_closed(int socket);

/* Writes `length` hexadecimal digits that nobody can guess, and a terminator. At most 256. */
plait_status plait_make_secret(char *digits, size_t length);

#endif
