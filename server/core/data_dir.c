#include "core/data_dir.h"

#include "lib/env.h"
#include "store/settings.h"

#include <fcntl.h>
#include <sys/file.h>

Key secrets_key;

static bool key_from_env(GError **error)
{
    if (key_parse(env_string("SANDBOXD_SECRETS_KEY", ""), &secrets_key, error))
        return true;
    g_prefix_error(error, "SANDBOXD_SECRETS_KEY ");
    return false;
}

static bool data_dir_check(GError **error)
{
    static const char *const FOREIGN[] = {"state/sandboxd.db", "workspaces"};

    for (size_t i = 0; i < G_N_ELEMENTS(FOREIGN); i++) {
        g_autofree char *path = config_path(FOREIGN[i]);

        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return FAIL(
                error, ERROR_INVALID,
                "%s was written by the original sandboxd (it holds %s), whose format this server does not "
                "read; set SANDBOXD_DATA_DIR to another folder",
                config.data_dir, FOREIGN[i]);
    }
    return !env_string("SANDBOXD_SECRETS_KEY", NULL) || key_from_env(error);
}

/* The lock lasts as long as the process. */
static bool lock_folder(const char *path, GError **error)
{
    static int fd;

    if (g_mkdir_with_parents(config.data_dir, 0711) != 0 || g_mkdir_with_parents(path, 0700) != 0)
        return FAIL_ERRNO(error, "create %s", path);
    fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) != 0)
        return FAIL_ERRNO(error, "lock %s (is another sandboxd using it?)", path);
    return true;
}

static bool key_from_file(bool may_create, GError **error)
{
    g_autofree char *path = config_path("secrets.key");
    g_autofree char *text = NULL;

    if (may_create && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        random_fill(secrets_key.bytes, sizeof secrets_key.bytes);
        text = g_base64_encode(secrets_key.bytes, sizeof secrets_key.bytes);
        return g_file_set_contents_full(
            path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, error);
    }
    if (g_file_get_contents(path, &text, NULL, error) && key_parse(text, &secrets_key, error))
        return true;
    g_prefix_error(error, "the key to stored secrets, %s: ", path);
    return false;
}

/* The database remembers its key's fingerprint: under another key, every secret would be lost one by one. */
static bool load_key(GError **error)
{
    g_autoptr(cJSON) stored = store_load_settings(error);
    const char *expected = json_string(stored, "key_fingerprint");

    if (!stored || (!env_string("SANDBOXD_SECRETS_KEY", NULL) && !key_from_file(!expected, error)))
        return false;

    g_autofree char *fingerprint = key_derive_token(&secrets_key, "fingerprint", "");
    if (expected && !str_equal(expected, fingerprint))
        return FAIL(error, ERROR_INVALID,
                    "the database's secrets were encrypted with another key; restore secrets.key or "
                    "SANDBOXD_SECRETS_KEY");

    g_autoptr(cJSON) value = cJSON_CreateString(fingerprint);
    return expected || store_save_setting("key_fingerprint", value, error);
}

static bool data_dir_start(GError **error)
{
    g_autofree char *folder = config_path("db");
    g_autofree char *path = config_path("db/sandboxd.db");

    return lock_folder(folder, error) && store_open(path, error) && load_key(error);
}

const Module DATA_DIR_MODULE = {data_dir_check, data_dir_start};
