/* What a guest says, a line at a time, taken as a status, as a task's outcome and as a refusal. Whatever it
 * is, the API's replies stay JSON. */
#include "fuzz.h"

#include "api/sandbox_json.h"
#include "core/guest.h"
#include "core/idle.h"
#include "core/settings.h"
#include "core/task_run.h"
#include "lib/wire.h"

static Sandbox *sandbox;

void fuzz_set_up(void)
{
    SandboxRecord record = {.id = g_strdup(FUZZ_SANDBOX),
                            .state = SANDBOX_RUNNING,
                            .nonce = g_strdup("n"),
                            .image = g_strdup(""),
                            .template = g_strdup(""),
                            .ports = fuzz_json("[3000]"),
                            .expose_web_port = true,
                            .memory_high = g_strdup("")};
    g_autofree char *folder = g_dir_make_tmp("guest-replies-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "sandboxd.db", NULL);

    g_assert_true(config_load(NULL) && store_open(path, NULL));
    g_assert_true(IDLE_MODULE.check(NULL) && SETTINGS_MODULE.start(NULL) && SANDBOX_MODULE.start(NULL));
    sandbox = sandbox_put(&record, NULL);
    g_assert_nonnull(sandbox);
}

static bool on_line(void *data, const char *line, size_t length)
{
    g_autoptr(cJSON) reply = json_parse_lossy(line, length, NULL);
    g_autoptr(GError) refusal = guest_refusal((int)json_int(reply, "http_status"), reply);

    g_assert_false(error_is(refusal, ERROR_UNAUTHORIZED));
    fuzz_check_json(error_to_json(refusal));
    if (!cJSON_IsObject(reply))
        return true;

    fuzz_check_json(task_result_new(&(Run){.id = "task"}, reply));
    guest_accept_status(sandbox, reply);
    g_assert_true(sandbox->record.web_port >= 0 && sandbox->record.web_port <= UINT16_MAX);
    g_assert_cmpint(sandbox->record.web_port, !=, GUEST_PORT);
    fuzz_check_json(sandbox_to_json(sandbox));
    fuzz_check_json(sandbox_runtime_to_json(sandbox) ?: cJSON_CreateNull());
    return true;
}

static void on_piece(void *lines, const char *bytes, size_t length)
{
    g_assert_true(lines_feed(lines, bytes, length, on_line, NULL, NULL));
}

void fuzz_one(const char *bytes, size_t length)
{
    Lines lines = {.max_bytes = length};

    g_clear_pointer(&sandbox->guest_status, cJSON_Delete);
    sandbox->record.web_port = 0;
    fuzz_feed(bytes, length, fuzz_piece_size(length), on_piece, &lines);
    lines_clear(&lines);
}
