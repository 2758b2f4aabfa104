#include "cli/mcp_tools.h"

#include "cli/files.h"
#include "cli/previews.h"
#include "cli/target.h"
#include "cli/task.h"
#include "cli/worktree.h"

#include "mcp_tools.json.h"

#define EXEC_TIMEOUT_S 120
#define EXEC_OUTPUT_BYTES (64 * KIB)
#define MAX_FILE_BYTES (2 * MIB)

EMBED(mcp_tools_json, "server/cli/mcp_tools.json");

const cJSON *mcp_tools(void)
{
    static cJSON *tools;

    return tools ?: (tools = cJSON_Parse(mcp_tools_json));
}

cJSON *mcp_text_result(const char *text, bool is_error)
{
    cJSON *result = cJSON_CreateObject();
    cJSON *part = cJSON_CreateObject();

    json_add_string(part, "type", "text");
    json_add_text(part, "text", text, strlen(text));
    json_add(cJSON_AddArrayToObject(result, "content"), NULL, part);
    json_add_bool(result, "isError", is_error);
    return result;
}

/* Takes `value`. */
static cJSON *json_result(cJSON *value, bool is_error)
{
    g_autofree char *text = json_print(value);
    cJSON *result = mcp_text_result(text, is_error);

    json_add(result, "structuredContent", value);
    return result;
}

static cJSON *pick(const cJSON *from, const char *const *keys)
{
    cJSON *picked = cJSON_CreateObject();

    for (; *keys; keys++)
        json_add(picked, *keys, json_copy(json_item(from, *keys)));
    return picked;
}

#define PICK(from, ...) pick(from, (const char *[]){__VA_ARGS__, NULL})

static cJSON *outline(const cJSON *sandbox)
{
    cJSON *json = PICK(sandbox, "id", "status", "template", "visibility", "preview_urls", "created_at");

    json_add_string(json, "worktree", worktree_of(sandbox));
    return json;
}

static cJSON *create_sandbox(const cJSON *arguments, const cJSON *unused)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();

    json_add_string(fields, "runtime_preset", json_string(arguments, "preset"));
    json_add_string(fields, "visibility", json_bool(arguments, "private") ? "private" : NULL);

    g_autoptr(cJSON) sandbox = api_call("POST", fields, SANDBOXES);
    return json_result(outline(sandbox), false);
}

static cJSON *list_sandboxes(const cJSON *arguments, const cJSON *unused)
{
    g_autoptr(cJSON) all = sandboxes_list(NULL);
    cJSON *result = cJSON_CreateObject();
    cJSON *list = cJSON_AddArrayToObject(result, "sandboxes");
    const cJSON *sandbox = NULL;

    cJSON_ArrayForEach (sandbox, all)
        json_add(list, NULL, outline(sandbox));
    return json_result(result, false);
}

static cJSON *delete_sandbox(const cJSON *arguments, const cJSON *sandbox)
{
    cJSON_Delete(api_call("DELETE", NULL, SANDBOXES "/%s", text_of(sandbox, "id")));
    return mcp_text_result("Deleted.", false);
}

static cJSON *exec(const cJSON *arguments, const cJSON *sandbox)
{
    g_autoptr(cJSON) fields = PICK(arguments, "stdin");

    json_add_string(fields, "cmd", json_string(arguments, "command"));
    json_add_string(fields, "cwd", json_string(arguments, "cwd") ?: worktree_of(sandbox) ?: "app");
    json_add_number(fields, "timeout_s", json_number(arguments, "timeout_s") ?: EXEC_TIMEOUT_S);
    json_add_int(fields, "max_output_bytes", EXEC_OUTPUT_BYTES);
    return json_result(api_call("POST", fields, SANDBOXES "/%s/exec", text_of(sandbox, "id")), false);
}

static void collect(void *data, const char *bytes, size_t length)
{
    if (g_string_append_len(data, bytes, (gssize)length)->len > MAX_FILE_BYTES)
        die("the file is larger than 2 MiB; read a part of it with exec");
}

static cJSON *read_text(const cJSON *arguments, const cJSON *sandbox)
{
    g_autofree char *path = files_target(sandbox, "files/download", json_string(arguments, "path"));
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GError) error = NULL;

    cJSON_Delete(
        api_try(&(ApiRequest){.method = "GET", .path = path, .on_body = collect, .data = text}, &error));
    die_on(error);
    if (!g_utf8_validate_len(text->str, text->len, NULL))
        die("the file is not text in UTF-8; read it with exec and base64");
    return mcp_text_result(text->str, false);
}

static cJSON *write_text(const cJSON *arguments, const cJSON *sandbox)
{
    g_autofree char *path = files_target(sandbox, "files", json_string(arguments, "path"));
    const char *content = json_string(arguments, "content");
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) written = api_try(
        &(ApiRequest){.method = "PUT", .path = path, .bytes = content, .length = strlen(content)}, &error);

    die_on(error);
    return json_result(PICK(written, "path", "size"), false);
}

static cJSON *list_files(const cJSON *arguments, const cJSON *sandbox)
{
    g_autofree char *path =
        files_target(sandbox, json_bool(arguments, "recursive") ? "files?recursive=true" : "files",
                     text_of(arguments, "path"));

    return json_result(api_get("%s", path), false);
}

static cJSON *run_task(const cJSON *arguments, const cJSON *sandbox)
{
    g_autoptr(cJSON) standalone = target_get_standalone(text_of(sandbox, "id"), "a task");
    g_autoptr(cJSON) fields = PICK(arguments, "prompt", "agent", "model");
    g_autoptr(cJSON) task = task_start(text_of(standalone, "id"), fields);
    g_autoptr(cJSON) result = task_follow(text_of(standalone, "id"), task);

    return json_result(PICK(result, "id", "status", "error_message", "agent_message_final", "files_changed",
                            "app_healthy", "build_error_message", "preview_error_message"),
                       !str_equal(json_string(result, "status"), "succeeded"));
}

static cJSON *get_preview_url(const cJSON *arguments, const cJSON *sandbox)
{
    g_autoptr(GError) error = NULL;
    int64_t port = 0;

    json_read_int(arguments, "port", 1, UINT16_MAX, &port, &error);
    die_on(error);

    g_autofree char *url = preview_url(sandbox, (int)port);
    cJSON *result = cJSON_CreateObject();
    json_add_string(result, "url", url);
    return json_result(result, false);
}

static const struct {
    const char *name;
    cJSON *(*call)(const cJSON *arguments, const cJSON *sandbox);
} HANDLERS[] = {
    {"create_sandbox", create_sandbox}, {"list_sandboxes", list_sandboxes},
    {"delete_sandbox", delete_sandbox}, {"exec", exec},
    {"read_file", read_text},           {"write_file", write_text},
    {"list_files", list_files},         {"run_task", run_task},
    {"preview_url", get_preview_url},
};

static const cJSON *schema_of(const char *name)
{
    const cJSON *tool = NULL;

    cJSON_ArrayForEach (tool, mcp_tools())
        if (str_equal(json_string(tool, "name"), name))
            return json_item(tool, "inputSchema");
    return NULL;
}

bool mcp_has_tool(const char *name)
{
    return schema_of(name) != NULL;
}

static void check_arguments(const cJSON *schema, const cJSON *arguments)
{
    const cJSON *item = NULL;

    if (arguments && !cJSON_IsObject(arguments))
        die("the arguments must be an object");
    cJSON_ArrayForEach (item, json_item(schema, "required"))
        if (!json_item(arguments, item->valuestring))
            die("'%s' is required", item->valuestring);
    cJSON_ArrayForEach (item, arguments) {
        const char *wanted = json_string(json_item(json_item(schema, "properties"), item->string), "type");
        const char *given = cJSON_IsString(item)   ? "string"
                            : cJSON_IsNumber(item) ? "number"
                            : cJSON_IsBool(item)   ? "boolean"
                                                   : NULL;

        if (!wanted)
            die("this tool takes no '%s'", item->string);
        if (!str_equal(given, wanted))
            die("'%s' must be a %s", item->string, wanted);
    }
}

cJSON *mcp_call_tool(const char *name, const cJSON *arguments)
{
    check_arguments(schema_of(name), arguments);

    g_autoptr(cJSON) sandbox =
        json_string(arguments, "sandbox") ? target_get(json_string(arguments, "sandbox")) : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(HANDLERS); i++)
        if (str_equal(HANDLERS[i].name, name))
            return HANDLERS[i].call(arguments, sandbox);
    g_assert_not_reached();
}
