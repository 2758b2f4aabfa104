/* The route table. Each topic has a file with its handlers and a table that routes.c lists; openapi.yaml
 * describes every row. */
#pragma once

#include "api/request.h"

/* The least that a caller must be. */
typedef enum {
    ACCESS_OPERATOR,
    ACCESS_ADMIN, /* of the tenant: credentials, users */
    ACCESS_WRITE, /* changes or runs something */
    ACCESS_READ,
    ACCESS_OPEN, /* anyone; the request has no tenant */
} Access;

extern const char *const ACCESS_NAMES[];

typedef enum {
    /* Under /v1/sandboxes/{id} and /sandbox/{id}, the router finds the caller's sandbox or
     * answers 404. With this flag the handler does that itself. */
    ROUTE_ANY_ID = 1 << 0,
    /* A successful reply to anything but a GET waits for core_settle. This one promises nothing lasting. */
    ROUTE_NO_SETTLE = 1 << 1,
    /* For forward_to_guest: an open-ended stream, such as a watch, which keeps the sandbox awake only until
     * it begins. */
    ROUTE_PASSIVE = 1 << 2,
    /* request_json takes up to MAX_BODY_BYTES here, and 2 MiB elsewhere. */
    ROUTE_LARGE_JSON = 1 << 3,
    /* For forward_socket_to_guest: the sandbox stays awake while the socket is open. */
    ROUTE_HOLDS_AWAKE = 1 << 8,
} RouteFlags;

/* Either fails with an error, or returns true and has replied or will. */
typedef bool HandlerFn(Request *req, GError **error);

/* Write rows as {"GET", "/v1/sandboxes/{id}/files", ACCESS_READ, forward_to_guest, 0}, and end a table with
 * {0}. */
struct Route {
    const char *method;
    const char *path; /* {name} matches one segment */
    Access access;
    HandlerFn *handler;
    RouteFlags flags;
};

/* Handlers that wake the sandbox and pass the call to its guest, at the path after {id}. The second is for
 * WebSockets, and keeps the sandbox awake only through the client's messages. */
HandlerFn forward_to_guest, forward_socket_to_guest;

/* Every table, NULL-terminated. */
extern const Route *const ROUTE_TABLES[];

/* Finds the route, authenticates the caller and runs the handler. */
void router_dispatch(Request *req);
/* For the router. request_set_param takes both strings. */
void request_set_param(Request *req, char *name, char *value);
bool request_parse_query(Request *req, GError **error);
void request_watch_principal(Request *req);
