/* HTTP requests through libcurl on the loop. Connections are reused; redirects and proxies are never
 * followed. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"
#include "lib/net.h"

typedef struct {
    int status;
    GString *body;       /* empty if on_data took it */
    GHashTable *headers; /* by lower-case name */
} HttpResponse;

typedef struct {
    const char *method; /* GET if NULL */
    const char *url;
    const char *unix_socket;
    const char *ca_file;        /* the authorities to trust, in place of the system's */
    const char *const *headers; /* "Name: value", NULL-terminated */
    const cJSON *json;          /* a body that is copied, or */
    const void *body;           /* one that must stay valid until the call ends */
    size_t body_length;
    const char *json_type; /* the content type of `json`, if not application/json */
    double timeout_s;      /* for the whole call; 0 for none */
    size_t max_body_bytes; /* of a collected reply; 0 for 16 MiB */

    /* For a URL that a tenant chose: asked about each resolved address. A refusal is ERROR_FORBIDDEN. */
    bool (*allow_address)(const Address *address);

    /* Streaming, both optional. They get the call's `data` and may cancel it. A reply with a status of 400 or
     * more is always collected, without either. on_data takes all it is given, and returns false to get no
     * more until http_resume. */
    void (*on_head)(void *data, const HttpResponse *response);
    bool (*on_data)(void *data, const char *bytes, size_t length);
} HttpRequest;

/* Any status is a response. An error (ERROR_UNAVAILABLE, as a rule) means that no whole reply came. */
typedef void HttpDoneFn(void *data, const HttpResponse *response, const GError *error);

Call *http_start(const HttpRequest *request, HttpDoneFn *done, void *data);
void http_resume(Call *call);

const char *http_header(const HttpResponse *response, const char *lower_case_name);
/* The body as JSON, or NULL. */
cJSON *http_json(const HttpResponse *response);
