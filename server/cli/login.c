#include "cli/api.h"
#include "cli/command.h"
#include "cli/settings_files.h"

#include <errno.h>
#include <sys/stat.h>

#define MAX_KEY_BYTES (4 * KIB)

/* Never from an argument, which other users and the shell's history can see. */
static char *read_key(void)
{
    char *key = isatty(STDIN_FILENO)
                    ? g_strdup(getpass("API key: ") ?: "")
                    : g_string_free(read_all(STDIN_FILENO, MAX_KEY_BYTES, "the API key"), false);

    return g_strstrip(key);
}

static int login(const Args *args)
{
    g_autofree char *url = g_strdup(args->words[0] ?: api_url());

    api_use(url, NULL);

    g_autofree char *key = read_key();
    g_autofree char *path = api_login_path();
    g_autoptr(cJSON) saved = cJSON_CreateObject();

    api_use(url, *key ? key : NULL);
    cJSON_Delete(api_get(SANDBOXES "?limit=1"));
    json_add_string(saved, "url", api_url());
    json_add_string(saved, "token", *key ? key : NULL);

    g_autofree char *text = json_print(saved);
    g_autofree char *line = g_strconcat("Logged in to ", api_url(), NULL);
    chmod(path, 0600);
    write_file(path, text, 0600);
    json_set(saved, "token", NULL);
    return ui_result(saved, line);
}

const Command LOGIN_COMMAND = {
    "login",
    "[URL]",
    0,
    1,
    "Check and save a server's address, and an API key read from the terminal or stdin",
    "sbx login\nsbx login https://api.preview.example.com < key.txt",
    login,
    .flags = 0,
};

static int logout(const Args *args)
{
    g_autofree char *path = api_login_path();

    if (unlink(path) != 0 && errno != ENOENT)
        die_errno("remove %s", path);
    return EXIT_SUCCESS;
}

const Command LOGOUT_COMMAND = {
    "logout", "", 0, 0, "Forget the saved key", "sbx logout", logout, .flags = COMMAND_NO_JSON};
