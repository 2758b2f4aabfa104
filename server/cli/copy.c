/* sbx cp. A folder travels as an archive, which the local tar packs or unpacks. */
#include "cli/command.h"
#include "cli/files.h"
#include "cli/target.h"
#include "cli/worktree.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#define PART_BYTES (4 * MIB)

typedef struct {
    int fd;
    const char *name;
    int64_t bytes;
} Transfer;

/* What to take away if the copy fails: a local path, or an upload. */
static char *unfinished_path;
static char *unfinished_upload;

static void clean_up(const char *message)
{
    if (unfinished_path)
        g_spawn_sync(NULL, (char *[]){"rm", "-rf", "--", unfinished_path, NULL}, NULL, G_SPAWN_SEARCH_PATH,
                     NULL, NULL, NULL, NULL, NULL, NULL);
    if (unfinished_upload)
        cJSON_Delete(api_try(&(ApiRequest){.method = "DELETE", .path = unfinished_upload}, NULL));
}

static void count(Transfer *transfer, size_t length)
{
    int64_t before = transfer->bytes;

    transfer->bytes += (int64_t)length;
    if (before / MIB != transfer->bytes / MIB)
        ui_progress("%" PRId64 " MiB of %s", transfer->bytes / (int64_t)MIB, transfer->name);
}

static GPid start_tar(const char *folder, bool unpacking, int *fd)
{
    char *pack[] = {"tar", "-c", "-f", "-", ".", NULL};
    char *unpack[] = {"tar", "-x", "-o", "--no-same-permissions", "-f", "-", NULL};
    g_autoptr(GError) error = NULL;
    GPid pid = 0;

    g_spawn_async_with_pipes(folder, unpacking ? unpack : pack, NULL,
                             G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid,
                             unpacking ? fd : NULL, unpacking ? NULL : fd, NULL, &error);
    die_on(error);
    return pid;
}

static void await_tar(GPid pid)
{
    int status = 0;

    if (waitpid(pid, &status, 0) != pid || status != 0)
        die("tar failed");
}

static size_t fill(Transfer *transfer, char *part)
{
    size_t filled = 0;

    for (ssize_t length;
         filled < PART_BYTES && (length = read(transfer->fd, part + filled, PART_BYTES - filled)) != 0;
         filled += (size_t)length)
        if (length < 0)
            die_errno("read %s", transfer->name);
    return filled;
}

static void send_parts(Transfer *transfer)
{
    g_autofree char *part = g_malloc(PART_BYTES);

    for (size_t length; (length = fill(transfer, part)); count(transfer, length)) {
        g_autofree char *path = g_strdup_printf("%s?offset=%" PRId64, unfinished_upload, transfer->bytes);
        g_autoptr(GError) error = NULL;

        cJSON_Delete(
            api_try(&(ApiRequest){.method = "PUT", .path = path, .bytes = part, .length = length}, &error));
        die_on(error);
    }
}

static cJSON *stat_remote(const cJSON *sandbox, const char *path, GError **error)
{
    g_autofree char *target = files_target(sandbox, "files/stat", path);

    return api_try(&(ApiRequest){.method = "GET", .path = target}, error);
}

static bool is_folder(const cJSON *status)
{
    return str_equal(json_string(status, "type"), "dir");
}

/* As cp does: into a folder that exists, and otherwise under the name given. "folder/." stands for what it
 * holds. */
static char *destination_for(const char *source, const char *destination, bool into_folder)
{
    g_autofree char *name = g_path_get_basename(source);

    return into_folder || g_str_has_suffix(destination, "/")
               ? g_build_filename(destination, str_equal(name, "..") ? "." : name, NULL)
               : g_strdup(destination);
}

static char *upload(const char *source, const cJSON *sandbox, const char *destination, Transfer *transfer)
{
    autoclose int fd = open(source, O_RDONLY | O_CLOEXEC);
    autoclose int archive = -1;
    struct stat status;

    if (fd < 0 || fstat(fd, &status) != 0)
        die_errno("read %s", source);

    g_autoptr(cJSON) existing = stat_remote(sandbox, destination, NULL);
    char *path = destination_for(source, *destination ? destination : ".", is_folder(existing));
    g_autofree char *target = files_target(sandbox, "files/uploads", path);
    g_autoptr(cJSON) begun = S_ISDIR(status.st_mode)
                                 ? api_call("POST", NULL, "%s&unpack=true", target)
                                 : api_call("POST", NULL, "%s&mode=%o", target, status.st_mode & ACCESSPERMS);
    GPid tar = S_ISDIR(status.st_mode) ? start_tar(source, false, &archive) : 0;

    unfinished_upload =
        g_strdup_printf(SANDBOXES "/%s/files/uploads/%s", text_of(sandbox, "id"), text_of(begun, "id"));
    transfer->fd = tar ? archive : fd;
    send_parts(transfer);
    if (tar)
        await_tar(tar);
    cJSON_Delete(api_call("POST", NULL, "%s/complete", unfinished_upload));
    return path;
}

static void on_bytes(void *data, const char *bytes, size_t length)
{
    Transfer *transfer = data;

    if (!write_all(transfer->fd, bytes, length))
        die_errno("write %s", transfer->name);
    count(transfer, length);
}

static void receive(const cJSON *sandbox, const char *route, const char *source, Transfer *transfer)
{
    g_autofree char *target = files_target(sandbox, route, source);
    g_autoptr(GError) error = NULL;

    cJSON_Delete(api_try(
        &(ApiRequest){.method = "GET", .path = target, .on_body = on_bytes, .data = transfer}, &error));
    die_on(error);
}

/* Aside, and then renamed. An archive from a sandbox is never unpacked over files or links that were there.
 */
static char *download(const cJSON *sandbox, const char *source, const char *destination, Transfer *transfer)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) status = stat_remote(sandbox, source, &error);

    die_on(error);
    if (str_equal(destination, "-")) {
        transfer->fd = STDOUT_FILENO;
        receive(sandbox, is_folder(status) ? "export?format=tar&all=true" : "files/download", source,
                transfer);
        return g_strdup(destination);
    }

    g_autofree char *given =
        destination_for(source, destination, g_file_test(destination, G_FILE_TEST_IS_DIR));
    char *path = g_canonicalize_filename(given, NULL);
    g_autofree char *aside = g_strconcat(path, ".sbx-XXXXXX", NULL);
    int mode = json_item(status, "target") ? 0666 : (int)strtol(text_of(status, "mode"), NULL, 8) & 0777;
    struct stat replaced;

    if (is_folder(status) && access(path, F_OK) == 0)
        die("%s exists; a folder is copied only to a new name", path);
    if (is_folder(status) ? !g_mkdtemp_full(aside, 0777)
                          : (transfer->fd = g_mkstemp_full(aside, O_WRONLY | O_CLOEXEC, mode)) < 0)
        die_errno("write %s", path);
    unfinished_path = aside;
    if (stat(path, &replaced) == 0 && fchmod(transfer->fd, replaced.st_mode & 0777) != 0)
        die_errno("write %s", path);

    GPid tar = is_folder(status) ? start_tar(aside, true, &transfer->fd) : 0;
    receive(sandbox, tar ? "export?format=tar&all=true" : "files/download", source, transfer);
    if (close(transfer->fd) != 0)
        die_errno("write %s", path);
    if (tar)
        await_tar(tar);
    if (rename(aside, path) != 0)
        die_errno("write %s", path);
    unfinished_path = NULL;
    return path;
}

/* What follows "SANDBOX:", or NULL for a local path. As with scp, "./a:b" is local. */
static const char *remote_path(const char *word)
{
    size_t length = strcspn(word, ":/");

    return length && word[length] == ':' ? word + length + 1 : NULL;
}

static int copy(const Args *args)
{
    const char *from = remote_path(args->words[0]);
    const char *to = remote_path(args->words[1]);

    if (!from == !to)
        die_of_usage(args, "exactly one of the two must be SANDBOX:PATH");

    const char *remote = args->words[from ? 0 : 1];
    g_autofree char *name = g_strndup(remote, strcspn(remote, ":"));
    g_autoptr(cJSON) sandbox = target_get(name);
    g_autoptr(cJSON) result = cJSON_CreateObject();
    Transfer transfer = {.name = args->words[0]};

    ui.on_fatal = clean_up;

    g_autofree char *path = from ? download(sandbox, from, args->words[1], &transfer)
                                 : upload(args->words[0], sandbox, to, &transfer);
    json_add_text(result, "path", path, strlen(path));
    json_add_int(result, "bytes", transfer.bytes);
    return ui_result(result, NULL);
}

const Command CP_COMMAND = {
    "cp",
    "FROM TO",
    2,
    2,
    "Copy a file or folder to or from SANDBOX:PATH, which starts in the app directory",
    "sbx cp logo.png 7K2Q:public/\nsbx cp 7K2Q:dist ./site\nsbx cp 7K2Q:/etc/os-release -",
    copy,
    .flags = 0,
};
