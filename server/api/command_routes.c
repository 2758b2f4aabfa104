/* Commands, terminals and the app's processes. The guest does the work. */
#include "api/routes.h"
#include "lib/manifest.h"

#include <string.h>

#define S "/v1/sandboxes/{id}"

static bool validate_manifest(Request *req, GError **error)
{
    const cJSON *body = request_json(req, error);
    const char *text = NULL;

    if (!body || !json_read_string(body, "manifest", SIZE_MAX, &text, error))
        return false;
    if (!text)
        return FAIL(error, ERROR_INVALID, "'manifest' is required: the text of a " MANIFEST_FILE);

    g_autoptr(Manifest) manifest = manifest_parse(text, strlen(text), NULL);
    return request_reply_json(req, 200, manifest_to_validation(manifest));
}

const Route COMMAND_ROUTES[] = {
    {"POST", S "/exec", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", S "/run", ACCESS_WRITE, forward_socket_to_guest, ROUTE_NO_SETTLE | ROUTE_HOLDS_AWAKE},
    {"GET", S "/ports/{port}/socket", ACCESS_WRITE, forward_socket_to_guest, 0},
    {"POST", S "/commands", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", S "/commands", ACCESS_READ, forward_to_guest, 0},
    {"GET", S "/commands/{command}", ACCESS_READ, forward_to_guest, 0},
    {"DELETE", S "/commands/{command}", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", S "/commands/{command}/events", ACCESS_READ, forward_to_guest, ROUTE_PASSIVE},
    {"POST", S "/commands/{command}/signal", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", S "/commands/{command}/stdin", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},

    {"GET", S "/terminal", ACCESS_WRITE, forward_socket_to_guest, 0},
    {"POST", S "/terminals", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", S "/terminals", ACCESS_READ, forward_to_guest, 0},
    {"GET", S "/terminals/{name}", ACCESS_READ, forward_to_guest, 0},
    {"DELETE", S "/terminals/{name}", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", S "/terminals/{name}/socket", ACCESS_WRITE, forward_socket_to_guest, 0},
    {"POST", S "/terminals/{name}/input", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", S "/terminals/{name}/resize", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", S "/terminals/{name}/signal", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},

    {"GET", S "/processes", ACCESS_READ, forward_to_guest, 0},
    {"POST", S "/processes/{name}/restart", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", S "/processes/{name}/logs", ACCESS_READ, forward_to_guest, ROUTE_PASSIVE},
    {"POST", "/v1/runtime/manifest/validate", ACCESS_READ, validate_manifest, ROUTE_NO_SETTLE},
    {0},
};
