/* What the control plane and the gateway agree on about access to private previews.
 *
 * `settings` is the `access` of the link's `config` message, and `lock` that of a `sandbox` message: see
 * docs/gateway-link.md. A token of ours is signed with the lock's key and names a port and a grant, and is
 * good only while the lock lists that grant. An integrator's is signed with one of the settings' secrets. */
#pragma once

#include "lib/hosts.h"
#include "lib/jwt.h"

/* On a preview's host, exchanges `token` for a cookie and redirects to the path in `return`; with `stay`, it
 * does not redirect. On the entry host, has the browser do that for `port` out of the app's sight. */
#define PREVIEW_ENTRY_PATH "/.sandboxd/enter"
/* On the console's host, sends a logged-in user to the entry of the preview in `return`. */
#define PREVIEW_LOGIN_PATH "/preview-login"

typedef struct {
    const char *grant;
    int port;
    int64_t expires_at;
    int64_t cookie_expires_at; /* if the cookie that it is exchanged for outlasts it; else 0 */
} PreviewClaims;

char *preview_token_sign(const PreviewClaims *claims, const char *key);

typedef struct {
    const cJSON *settings;
    const cJSON *lock;
    const char *sandbox_id;
    int port;
} PreviewDoor;

/* When the token stops opening the door, or 0 with an error if it does not at `at_ms`. */
int64_t preview_token_check(const PreviewDoor *door, const char *token, int64_t at_ms, GError **error);
/* The token to keep in a cookie in place of this one, or NULL with an error. */
char *preview_token_exchange(const PreviewDoor *door, const char *token, int64_t at_ms, GError **error);
/* The sandbox that an integrator's token names, if it is valid as far as can be told without the lock. */
char *preview_token_sandbox(const cJSON *settings, const char *token, int64_t at_ms, GError **error);

/* `path` may have a query and a fragment. */
char *preview_entry_url(const Hosts *hosts, const char *sandbox_id, int port, const char *token,
                        const char *path);
/* The integrator's page for visitors without access, or NULL if there is none. */
char *preview_sign_in_url(const cJSON *settings, const char *sandbox_id, const char *return_url);
/* A URL or path with all that a URL cannot hold percent-encoded. */
char *url_escape_strays(const char *url);
