/* `sandboxd backup`, `restore` and `copy-database`. A program of its own, so that the control plane carries
 * none of it. */
#include "backup/backup.h"
#include "backup/format.h"
#include "lib/env.h"
#include "lib/wire.h"
#include "store/copy.h"

#include <signal.h>
#include <stdio.h>

static bool run(int argc, char **argv, GError **error)
{
    const Installation installation = {.data_dir = env_string("SANDBOXD_DATA_DIR", DEFAULT_DATA_DIR),
                                       .settings_file = env_string("SANDBOXD_ENV_FILE", NULL),
                                       .secrets_key = env_string("SANDBOXD_SECRETS_KEY", NULL)};
    g_autofree char *database = g_build_filename(installation.data_dir, DATABASE_PATH, NULL);

    if (argc == 2 && str_equal(argv[1], "backup") && !isatty(STDOUT_FILENO)) {
        if (g_ascii_strcasecmp(env_string("SANDBOXD_ENGINE", ""), "kubernetes") == 0)
            fputs(
                "sandboxd: homes are in the cluster's volumes; this backup has only the database and keys\n",
                stderr);
        return backup_save(&installation, STDOUT_FILENO, error);
    }
    if (argc == 2 && str_equal(argv[1], "restore") && !isatty(STDIN_FILENO))
        return backup_restore(installation.data_dir, STDIN_FILENO, error);
    if (argc == 3 && str_equal(argv[1], "copy-database"))
        return store_copy(database, argv[2], error);
    return FAIL(error, ERROR_INVALID,
                "usage: sandboxd backup >FILE, sandboxd restore <FILE or sandboxd copy-database FILE");
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;

    signal(SIGPIPE, SIG_IGN);
    if (run(argc, argv, &error))
        return 0;
    fprintf(stderr, "sandboxd: %s\n", error->message);
    return 1;
}
