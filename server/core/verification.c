#include "core/verification.h"

#include "core/settings.h"
#include "core/tasks.h"
#include "lib/env.h"
#include "store/screenshots.h"

#include <math.h>
#include <string.h>

#define MAX_REPAIR_ATTEMPTS 5
#define MAX_MESSAGE_BYTES (32 * KIB)
#define MAX_SCREENSHOT_BASE64_BYTES (700 * KIB)
#define SCREENSHOTS_KEPT 10
#define JPEG_BASE64_PREFIX "/9j/"

static const char *const STATUSES[] = {"passed", "failed", "skipped", NULL};

static bool read_options(const Sandbox *sandbox, const cJSON *fields, cJSON *options, GError **error)
{
    bool browser = settings_bool("agents.browser_check");
    int64_t attempts = (int64_t)settings_number("agents.repair_attempts");

    if (!json_read_bool(fields, "browser_check", &browser, error) ||
        !json_read_int(fields, "repair_attempts", 0, MAX_REPAIR_ATTEMPTS, &attempts, error))
        return false;
    json_add_bool(options, "browser_check", browser);
    json_add_int(options, "repair_attempts", attempts);
    return true;
}

static char *screenshot_path(const char *sandbox_id, const char *task_id)
{
    return g_strdup_printf("/v1/sandboxes/%s/tasks/%s/screenshot", sandbox_id, task_id);
}

/* Returns its path, or NULL if there is none to keep. */
static char *keep_screenshot(const cJSON *task, const char *base64)
{
    g_autoptr(GError) error = NULL;

    if (!base64 || !g_str_has_prefix(base64, JPEG_BASE64_PREFIX) ||
        strlen(base64) > MAX_SCREENSHOT_BASE64_BYTES)
        return NULL;
    if (store_add_screenshot(task, base64, SCREENSHOTS_KEPT, &error))
        return screenshot_path(json_string(task, "sandbox_id"), json_string(task, "id"));
    log_warn("screenshot not stored", "task", json_string(task, "id"), "error", error->message);
    return NULL;
}

static const char *one_of(const char *const *choices, const char *given, const char *fallback)
{
    return str_index(choices, given) >= 0 ? given : fallback;
}

static cJSON *clean_checks(const cJSON *given)
{
    static const char *const NAMES[] = {"build", "app", "browser", NULL};
    cJSON *checks = cJSON_CreateArray();

    for (int i = 0; NAMES[i]; i++) {
        const cJSON *reported = cJSON_GetArrayItem(given, i);
        const char *message = json_string(reported, "message");
        cJSON *check = cJSON_CreateObject();

        json_add_string(check, "name", NAMES[i]);
        json_add_string(check, "status", one_of(STATUSES, json_string(reported, "status"), "skipped"));
        if (!str_empty(message))
            json_add_text(check, "message", message, strnlen(message, MAX_MESSAGE_BYTES));
        json_add(checks, NULL, check);
    }
    return checks;
}

static void add_to_result(const cJSON *task, const cJSON *outcome, cJSON *result)
{
    static const char *const REASONS[] = {"repair_off",   "attempts_used",      "no_change",
                                          "same_failure", "other_task_running", NULL};
    const cJSON *given = json_item(outcome, "verification");
    if (!given)
        return;

    g_autofree char *path = keep_screenshot(task, json_string(outcome, "screenshot"));
    cJSON *json = cJSON_AddObjectToObject(result, "verification");
    json_add_string(json, "status", one_of(STATUSES, json_string(given, "status"), "skipped"));
    json_add(json, "checks", clean_checks(json_item(given, "checks")));
    json_add_int(json, "repair_attempts", CLAMP(json_int(given, "repair_attempts"), 0, MAX_REPAIR_ATTEMPTS));
    json_add_int(json, "repair_tokens", MAX(json_int(given, "repair_tokens"), 0));
    json_add_number(json, "repair_cost", round(CLAMP(json_number(given, "repair_cost"), 0, 1e6) * 1e6) / 1e6);
    json_add_string(json, "stopped_because", one_of(REASONS, json_string(given, "stopped_because"), NULL));
    json_add_string(json, "screenshot_url", path);
}

char *screenshot_latest_path(const Sandbox *sandbox)
{
    g_autoptr(cJSON) latest = store_latest_screenshot(sandbox->record.tenant, sandbox->record.id, NULL);

    return latest ? screenshot_path(sandbox->record.id, json_string(latest, "task_id")) : NULL;
}

GBytes *screenshot_read(const Sandbox *sandbox, const char *task_id, GError **error)
{
    const SandboxRecord *record = &sandbox->record;
    g_autoptr(cJSON) latest = NULL;
    if (!task_id && !(latest = store_latest_screenshot(record->tenant, record->id, error)))
        return NULL;

    g_autoptr(cJSON) row =
        store_find_screenshot(record->tenant, record->id, task_id ?: json_string(latest, "task_id"), error);
    size_t length = 0;
    guchar *bytes = row ? g_base64_decode(json_string(row, "jpeg_base64"), &length) : NULL;
    return bytes ? g_bytes_new_take(bytes, length) : NULL;
}

static bool verification_check(GError **error)
{
    static const TaskExtension TASKS = {.submit = read_options, .result = add_to_result};
    bool browser = true;
    int64_t attempts = 2;

    if (!env_read_bool("SANDBOXD_BROWSER_CHECK", &browser, error) ||
        !env_read_int("SANDBOXD_REPAIR_ATTEMPTS", 0, MAX_REPAIR_ATTEMPTS, &attempts, error))
        return false;
    settings_define((Setting){.path = "agents.browser_check", .type = SETTING_BOOL},
                    cJSON_CreateBool(browser));
    settings_define(
        (Setting){.path = "agents.repair_attempts", .type = SETTING_INT, .max = MAX_REPAIR_ATTEMPTS},
        cJSON_CreateNumber((double)attempts));
    tasks_extend(&TASKS);
    return true;
}

const Module VERIFICATION_MODULE = {.check = verification_check};
