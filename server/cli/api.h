/* Calls to the server. They block. */
#pragma once

#include "cli/connection.h"
#include "lib/relay_message.h"

#include <signal.h>

#define SANDBOXES "/v1/sandboxes"

/* Uses this server from now on, in place of the one that the environment or `sbx login` gave. */
void api_use(const char *url, const char *token);
/* Without a slash at its end. */
const char *api_url(void);
/* The file in which `sbx login` keeps the two. */
char *api_login_path(void);

typedef struct {
    const char *method;
    const char *path;  /* with its query, escaped */
    const cJSON *json; /* the body, or */
    const char *bytes;
    size_t length;
    const char *headers; /* optional lines, each ended by CRLF */
    BodyFn *on_body;     /* optional: takes the body of a success */
    void *data;
    const volatile sig_atomic_t *stop; /* optional: once it is set, the call is cut short */
} ApiRequest;

/* The reply's JSON, or an empty object if it has none. NULL, with an error, unless it is a success. */
cJSON *api_try(const ApiRequest *request, GError **error);
/* As above, and a failure dies. `body` may be NULL. */
cJSON *api_call(const char *method, const cJSON *body, const char *path_format, ...) G_GNUC_PRINTF(3, 4);
#define api_get(...) api_call("GET", NULL, __VA_ARGS__)

/* Asks to switch protocols; `headers` say to which. What came after the reply is in the connection's `in`. */
Connection *api_upgrade(const char *path, const char *headers, GError **error);

/* Reads server-sent events until the stream ends. One that is cut is ERROR_UNAVAILABLE. `id` is -1 for none.
 */
typedef void EventFn(void *data, const char *type, const cJSON *payload, int64_t id);
bool api_events(const char *path, EventFn *on_event, void *data, const volatile sig_atomic_t *stop,
                GError **error);

/* For a query's value or a path's part. */
char *api_escape(const char *text);
