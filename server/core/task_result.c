/* A task's result has only the fields that the API promises, each of its type and bounded, whatever the guest
 * sent. */
#include "core/task_run.h"

#include <math.h>
#include <string.h>

#define MAX_TEXT_BYTES (80 * KIB)
#define MAX_PATHS_BYTES (256 * KIB)

#define CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})

static const struct {
    const char *name;
    const char *const *choices; /* NULL for any text */
    const char *fallback;
} STRINGS[] = {
    {"status", CHOICES("succeeded", "failed", "cancelled"), "failed"},
    {"failure_reason",
     CHOICES("agent_error", "agent_timeout", "cancelled", "sandbox_unavailable", "internal"), NULL},
    {"failure_cause",
     CHOICES("provider_auth", "rate_limited", "budget_exceeded", "provider_unavailable", "no_provider",
             "agent_crashed", "agent_unavailable", "refused"),
     NULL},
    {"error_message", NULL, NULL},
    {"stop_reason", CHOICES("end_turn", "max_tokens", "max_turn_requests", "refusal", "cancelled"), NULL},
    {"agent_message_final", NULL, NULL},
    {"build_status", CHOICES("passed", "failed", "skipped"), "skipped"},
    {"build_error_message", NULL, NULL},
    {"preview_status_after", CHOICES("starting", "ready", "down", "error", "none"), NULL},
    {"preview_error_message", NULL, NULL},
};

cJSON *task_clean_paths(const cJSON *given)
{
    cJSON *paths = cJSON_CreateArray();
    const cJSON *path = NULL;
    size_t bytes = 0;

    cJSON_ArrayForEach (path, given)
        if (cJSON_IsString(path) && (bytes += strlen(path->valuestring) + 1) <= MAX_PATHS_BYTES)
            json_add_string(paths, NULL, path->valuestring);
    return paths;
}

static cJSON *clean_tokens(const cJSON *given)
{
    static const char *const COUNTS[] = {"input",      "output",      "reasoning",
                                         "cache_read", "cache_write", "total"};
    cJSON *tokens = cJSON_CreateObject();

    for (size_t i = 0; i < G_N_ELEMENTS(COUNTS); i++)
        json_add_int(tokens, COUNTS[i], MAX(json_int(given, COUNTS[i]), 0));
    json_add_number(tokens, "cost", round(CLAMP(json_number(given, "cost"), 0, 1e6) * 1e6) / 1e6);
    return tokens;
}

cJSON *task_result_new(const Run *run, const cJSON *outcome)
{
    cJSON *result = cJSON_CreateObject();
    int64_t finished_at = now_ms();
    int64_t started_at = run->started_at ?: finished_at;

    json_add_string(result, "id", run->id);
    json_add_string(result, "thread_id", run->thread_id);
    json_add_string(result, "agent", json_string(run->row, "agent"));
    json_add_string(result, "prompt", json_string(run->row, "prompt"));
    for (size_t i = 0; i < G_N_ELEMENTS(STRINGS); i++) {
        const char *text = json_string(outcome, STRINGS[i].name);
        bool valid = !str_empty(text) && (STRINGS[i].choices ? str_index(STRINGS[i].choices, text) >= 0
                                                             : strlen(text) <= MAX_TEXT_BYTES);

        json_add_string(result, STRINGS[i].name, valid ? text : STRINGS[i].fallback);
    }
    json_add(result, "files_changed", task_clean_paths(json_item(outcome, "files_changed")));
    json_add_bool(result, "build_ok", str_equal(json_string(result, "build_status"), "passed"));
    if (cJSON_IsBool(json_item(outcome, "preview_ok")))
        json_add_bool(result, "preview_ok", json_bool(outcome, "preview_ok"));
    json_add_bool(result, "app_healthy", json_bool(outcome, "app_healthy"));
    json_add_string(result, "checkpoint_id", run->checkpoint_id);
    json_add(result, "tokens", clean_tokens(json_item(outcome, "tokens")));
    json_add_int(result, "duration_ms", MAX(finished_at - started_at, 0));
    json_add_time(result, "created_at", json_int(run->row, "created_at"));
    json_add_time(result, "started_at", started_at);
    json_add_time(result, "finished_at", finished_at);
    return result;
}
