#include "view/server.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/network.h"
#include "view/page/axes.js.h"
#include "view/page/chain.js.h"
#include "view/page/client.js.h"
#include "view/page/index.html.h"
#include "view/page/main.js.h"
#include "view/page/panels.js.h"
#include "view/page/signal.js.h"
#include "view/page/style.css.h"

#include <microhttpd.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CONNECTIONS = 32,
    REQUEST_BYTES = 32 << 10, /* for the URL and the headers */
    IDLE_SECONDS = 60,
    STACK_BYTES = 8 << 20
};

#define SCRIPT "text/javascript; charset=utf-8"
#define TEXT "text/plain; charset=utf-8"

static const struct {
    const char *name, *type, *text;
} files[] = {
    {"", "text/html; charset=utf-8", index_source},
    {"style.css", "text/css; charset=utf-8", style_source},
    {"axes.js", SCRIPT, axes_source},
    {"chain.js", SCRIPT, chain_source},
    {"client.js", SCRIPT, client_source},
    {"main.js", SCRIPT, main_source},
    {"panels.js", SCRIPT, panels_source},
    {"signal.js", SCRIPT, signal_source},
};

static const struct {
    const char *name;
    plait_preview_handler *handler;
} routes[] = {
    {"recording", plait_preview_describe}, {"chain", plait_preview_describe_chain},
    {"picture", plait_preview_picture},    {"spectrum", plait_preview_spectrum},
    {"marks", plait_preview_marks},
};

/* ---- Responses ---- */

/* Takes over `response`. If that is NULL, the connection is closed. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned code, const char *type,
                               struct MHD_Response *response) {
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Content-Security-Policy", "default-src 'self'; img-src data:; base-uri 'none'; "
                                    "form-action 'none'; frame-ancestors 'none'"},
        {"Cache-Control", "no-store"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Referrer-Policy", "no-referrer"},
        {"X-Content-Type-Options", "nosniff"},
    };
    if (!response)
        return MHD_NO;
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; i < PLAIT_COUNT(headers) && result == MHD_YES; i++)
        result = MHD_add_response_header(response, headers[i][0], headers[i][1]);
    if (result == MHD_YES)
        result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *copy_text(const char *text) {
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_MUST_COPY);
}

/* Takes over `bytes`, which may be NULL after a failure. */
static struct MHD_Response *adopt_bytes(void *bytes, size_t size) {
    struct MHD_Response *response =
        bytes ? MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_FREE) : NULL;
    if (!response)
        free(bytes);
    return response;
}

static enum MHD_Result refuse(struct MHD_Connection *connection, unsigned code) {
    return respond(connection, code, TEXT, copy_text(""));
}

static enum MHD_Result redirect_to_page(const plait_viewer *self,
                                        struct MHD_Connection *connection) {
    char path[PLAIT_ADDRESS_SIZE];
    snprintf(path, sizeof path, "/%s/", self->token);
    struct MHD_Response *response = copy_text("");
    if (response)
        MHD_add_response_header(response, "Location", path);
    return respond(connection, MHD_HTTP_SEE_OTHER, TEXT, response);
}

/* ---- Requests for the preview ---- */

typedef struct client {
    const plait_viewer *viewer;
    int socket;
} client;

/* A browser closes the connection of a request that its page has aborted. */
static bool has_left(const void *context) {
    const client *self = context;
    return atomic_load(&self->viewer->is_stopping) || plait_socket_is_closed(self->socket);
}

static const char *get_text(struct MHD_Connection *connection, const char *name) {
    const char *text = MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
    return text ? text : "";
}

/* -1, which no request accepts, unless it is a whole number. */
static int64_t get_number(struct MHD_Connection *connection, const char *name) {
    const char *text = get_text(connection, name);
    char *end = NULL;
    long long number = strtoll(text, &end, 10);
    return end > text && !*end ? number : -1;
}

/* Answers a request with a preview handler, as binary floats or JSON, or as an error's text with
 * status 400. The lock serialises use of the one preview; a request whose client has left is
 * abandoned. */
static enum MHD_Result compute(plait_viewer *self, struct MHD_Connection *connection,
                               plait_preview_handler *handler) {
    client asker = {
        .viewer = self,
        .socket =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
    };
    plait_preview_request request = {
        .chain = get_text(connection, "chain"),
        .what = get_text(connection, "what"),
        .range = {get_number(connection, "start"), get_number(connection, "stop")},
        .bin = get_number(connection, "bin"),
        .backward = get_number(connection, "backward") == 1,
        .is_stale = has_left,
        .context = &asker,
    };
    plait_preview_answer answer = {0};
    plait_monitor_enter(&self->lock);
    self->preview.request = &request;
    plait_status status = plait_preview_check_wanted(&self->preview);
    if (status == PLAIT_OK)
        status = handler(&self->preview, &answer);
    self->preview.request = NULL;
    plait_monitor_leave(&self->lock);

    if (status == PLAIT_OK && answer.values)
        return respond(connection, MHD_HTTP_OK, "application/octet-stream",
                       adopt_bytes(answer.values, answer.count * sizeof *answer.values));
    char *json = status == PLAIT_OK ? json_dumps(answer.json, JSON_COMPACT) : NULL;
    json_decref(answer.json);
    free(answer.values);
    return status == PLAIT_OK
               ? respond(connection, MHD_HTTP_OK, "application/json",
                         adopt_bytes(json, json ? strlen(json) : 0))
               : respond(connection, MHD_HTTP_BAD_REQUEST, TEXT, copy_text(plait_last_error()));
}

/* ---- Guards ---- */

/* Another site's name can be made to resolve to this machine, so the host must be a loopback name.
 * Its port may be any, because a tunnel can change it. */
static bool is_from_own_page(struct MHD_Connection *connection) {
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    static const char scheme[] = "http://";
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    if (!host || (origin && (strncmp(origin, scheme, strlen(scheme)) != 0 ||
                             strcmp(origin + strlen(scheme), host) != 0)))
        return false;
    for (size_t i = 0; i < PLAIT_COUNT(names); i++) {
        if (strncmp(host, names[i], strlen(names[i])) != 0)
            continue;
        const char *port = host + strlen(names[i]);
        return !*port || (*port == ':' && !port[1 + strspn(port + 1, "0123456789")]);
    }
    return false;
}

/* Whether the path starts with /TOKEN/. The time taken does not show where they differ. */
static bool has_token(const char *path, const char *token) {
    if (strlen(path) < PLAIT_TOKEN_LENGTH + 2 || *path != '/' ||
        path[PLAIT_TOKEN_LENGTH + 1] != '/')
        return false;
    volatile int difference = 0;
    for (int i = 0; i < PLAIT_TOKEN_LENGTH; i++)
        difference |= path[i + 1] ^ token[i];
    return difference == 0;
}

/* libmicrohttpd's callback. Accepts only GETs that pass the same-origin check and whose path starts
 * with the token, and serves a static file or a computed route. The single-use token redirects to
 * the page, once. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *body,
                                  size_t *body_size, // NOLINT(readability-non-const-parameter)
                                  void **state) {
    (void)version, (void)body;
    plait_viewer *self = context;
    if (!is_from_own_page(connection) || strcmp(method, "GET") != 0)
        return refuse(connection, MHD_HTTP_FORBIDDEN);
    if (has_token(path, self->single_use_token) &&
        !atomic_exchange(&self->single_use_is_spent, true))
        return redirect_to_page(self, connection);
    if (!has_token(path, self->token))
        return refuse(connection, MHD_HTTP_FORBIDDEN);
    if (*body_size > 0)
        return MHD_NO;
    /* The first call comes with the headers. Answering the second keeps the connection open. */
    if (!*state) {
        *state = self;
        return MHD_YES;
    }

    const char *name = path + PLAIT_TOKEN_LENGTH + 2;
    for (size_t i = 0; i < PLAIT_COUNT(files); i++)
        if (strcmp(name, files[i].name) == 0)
            return respond(connection, MHD_HTTP_OK, files[i].type, copy_text(files[i].text));
    for (size_t i = 0; i < PLAIT_COUNT(routes); i++)
        if (strcmp(name, routes[i].name) == 0)
            return compute(self, connection, routes[i].handler);
    return refuse(connection, MHD_HTTP_NOT_FOUND);
}

/* ---- Starting and stopping ---- */

/* Starts the HTTP server, with a thread for each connection, and builds the two URLs from the port
 * that was bound, since port 0 lets the system choose. */
static plait_status listen_on_loopback(plait_viewer *self, uint16_t port) {
    struct sockaddr_in address = plait_loopback_address(port);
    struct MHD_OptionItem settings[] = {
        {.option = MHD_OPTION_SOCK_ADDR, .ptr_value = &address},
        {.option = MHD_OPTION_CONNECTION_LIMIT, .value = MOST_CONNECTIONS},
        {.option = MHD_OPTION_CONNECTION_MEMORY_LIMIT, .value = REQUEST_BYTES},
        {.option = MHD_OPTION_CONNECTION_TIMEOUT, .value = IDLE_SECONDS},
        {.option = MHD_OPTION_THREAD_STACK_SIZE, .value = STACK_BYTES},
        {.option = MHD_OPTION_END},
    };
    self->daemon = MHD_start_daemon(
        MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, port, NULL,
        NULL, on_request, self, MHD_OPTION_ARRAY, settings, MHD_OPTION_END);
    if (!self->daemon)
        return plait_fail(PLAIT_ERROR_IO, "cannot listen on port %d: %s", port, strerror(errno));
    port = MHD_get_daemon_info(self->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
    snprintf(self->address, sizeof self->address, "http://127.0.0.1:%d/%s/", port, self->token);
    snprintf(self->single_use_address, sizeof self->single_use_address, "http://127.0.0.1:%d/%s/",
             port, self->single_use_token);
    return PLAIT_OK;
}

plait_status plait_server_start(plait_viewer *self, plait_recording *recording,
                                const plait_viewer_options *options) {
    plait_monitor_init(&self->lock);
    PLAIT_TRY(plait_preview_open(&self->preview, recording, options));
    PLAIT_TRY(plait_make_secret(self->token, PLAIT_TOKEN_LENGTH));
    PLAIT_TRY(plait_make_secret(self->single_use_token, PLAIT_TOKEN_LENGTH));
    return listen_on_loopback(self, (uint16_t)options->port);
}

void plait_server_stop(plait_viewer *self) {
    atomic_store(&self->is_stopping, true);
    if (self->daemon)
        MHD_stop_daemon(self->daemon);
    plait_preview_close(&self->preview);
    plait_monitor_destroy(&self->lock);
}
