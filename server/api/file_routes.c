/* Files, and what can be told from them. All but the list of recipes is the guest's work. */
#include "api/routes.h"
#include "lib/recipes.h"

static bool list_recipes(Request *req, GError **error)
{
    g_autoptr(cJSON) data = recipes_load();

    return request_reply_wrapped(req, 200, "recipes",
                                 cJSON_DetachItemFromObjectCaseSensitive(data, "recipes"));
}

const Route FILE_ROUTES[] = {
    {"GET", "/v1/sandboxes/{id}/files", ACCESS_READ, forward_to_guest, 0},
    {"PUT", "/v1/sandboxes/{id}/files", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"PATCH", "/v1/sandboxes/{id}/files", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"DELETE", "/v1/sandboxes/{id}/files", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", "/v1/sandboxes/{id}/files/content", ACCESS_READ, forward_to_guest, 0},
    {"GET", "/v1/sandboxes/{id}/files/download", ACCESS_READ, forward_to_guest, 0},
    {"GET", "/v1/sandboxes/{id}/files/stat", ACCESS_READ, forward_to_guest, 0},
    {"GET", "/v1/sandboxes/{id}/files/search", ACCESS_READ, forward_to_guest, 0},
    {"GET", "/v1/sandboxes/{id}/files/watch", ACCESS_READ, forward_to_guest, ROUTE_PASSIVE},
    {"POST", "/v1/sandboxes/{id}/files/mkdir", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", "/v1/sandboxes/{id}/files/move", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", "/v1/sandboxes/{id}/files/uploads", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", "/v1/sandboxes/{id}/files/uploads/{upload}", ACCESS_READ, forward_to_guest, 0},
    {"PUT", "/v1/sandboxes/{id}/files/uploads/{upload}", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"DELETE", "/v1/sandboxes/{id}/files/uploads/{upload}", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"POST", "/v1/sandboxes/{id}/files/uploads/{upload}/complete", ACCESS_WRITE, forward_to_guest,
     ROUTE_NO_SETTLE},
    {"GET", "/v1/sandboxes/{id}/export", ACCESS_READ, forward_to_guest, 0},
    {"POST", "/v1/sandboxes/{id}/import", ACCESS_WRITE, forward_to_guest, ROUTE_NO_SETTLE},
    {"GET", "/v1/sandboxes/{id}/runtime-inspect", ACCESS_READ, forward_to_guest, 0},
    {"GET", "/v1/sandboxes/{id}/runtime/manifest", ACCESS_READ, forward_to_guest, 0},
    {"GET", "/v1/runtime/recipes", ACCESS_READ, list_recipes, 0},
    {0},
};
