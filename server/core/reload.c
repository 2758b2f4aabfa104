#include "core/reload.h"

#include "core/auth.h"
#include "core/link.h"
#include "core/preview_lock.h"
#include "lib/env.h"
#include "lib/env_file.h"

static const char *const NAMES[] = {"SANDBOXD_API_TOKENS", "SANDBOXD_PREVIEW_TOKEN_SECRETS",
                                    "SANDBOXD_AUTH_REDIRECT_URL", "SANDBOXD_FORWARD_AUTH_DENY_MODE"};

static const char *path;

static bool read_file(GError **error)
{
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *value = env_file_value(text, NAMES[i], error);

        if (!value)
            return false;
        env_override(NAMES[i], value);
    }
    return true;
}

bool reload_settings(GError **error)
{
    if (!path)
        return FAIL(error, ERROR_UNSUPPORTED, "SANDBOXD_ENV_FILE names no file to read them from");

    g_autoptr(cJSON) lock = read_file(error) ? preview_lock_read_settings(error) : NULL;
    if (!lock || !auth_reload(error))
        return false;
    preview_lock_take_settings(g_steal_pointer(&lock));
    link_publish_all();
    return true;
}

static bool reload_check(GError **error)
{
    path = env_string("SANDBOXD_ENV_FILE", NULL);
    return !path || read_file(error);
}

const Module RELOAD_MODULE = {.check = reload_check};
