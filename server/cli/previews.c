#include "cli/previews.h"

#include "cli/command.h"
#include "cli/target.h"

#define START_TIMEOUT_MS 60000
#define POLL_US 100000

cJSON *preview_await(const char *sandbox_id)
{
    for (int64_t deadline = now_ms() + START_TIMEOUT_MS;; g_usleep(POLL_US)) {
        g_autoptr(cJSON) sandbox = api_get(SANDBOXES "/%s", sandbox_id);

        if (!str_equal(json_string(json_item(sandbox, "preview"), "status"), "starting") ||
            now_ms() > deadline)
            return g_steal_pointer(&sandbox);
        ui_progress("Waiting for the app to answer");
    }
}

static int position_of(const cJSON *ports, int port)
{
    const cJSON *item = NULL;
    int position = 0;

    cJSON_ArrayForEach (item, ports) {
        if (item->valueint == port)
            return position;
        position++;
    }
    return -1;
}

/* The sandbox afterwards. */
static cJSON *set_exposed(const cJSON *sandbox, int port, bool exposed)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    int position = position_of(json_item(sandbox, "ports"), port);

    if (exposed == (position >= 0))
        return json_copy(sandbox);
    json_add(fields, "ports", json_copy(json_item(sandbox, "ports")));
    if (exposed)
        json_add_int(json_item(fields, "ports"), NULL, port);
    else
        cJSON_DeleteItemFromArray(json_item(fields, "ports"), position);
    return api_call("PATCH", fields, SANDBOXES "/%s", text_of(sandbox, "id"));
}

static const char *url_of(const cJSON *sandbox, int port)
{
    g_autofree char *key = g_strdup_printf("%d", port);

    return json_string(json_item(sandbox, "preview_urls"), key);
}

char *preview_url(const cJSON *sandbox, int port)
{
    port = port ?: (int)json_int(json_item(sandbox, "preview"), "port");

    g_autoptr(cJSON) exposed = set_exposed(sandbox, port, true);
    if (!str_equal(json_string(sandbox, "visibility"), "private"))
        return g_strdup(url_of(exposed, port) ?: "");

    g_autoptr(cJSON) fields = cJSON_CreateObject();
    json_add_int(fields, "port", port);

    g_autoptr(cJSON) access =
        api_call("POST", fields, SANDBOXES "/%s/preview-access", text_of(sandbox, "id"));
    return g_strdup(text_of(access, "url"));
}

static int parse_port(const Args *args, const char *text)
{
    return text ? parse_number(args, text, "a port", 1, UINT16_MAX) : 0;
}

static int open_preview(const Args *args)
{
    int port = parse_port(args, option(args, "port"));
    g_autoptr(cJSON) sandbox = target_get(args->words[0] ?: ".");
    g_autofree char *url = preview_url(sandbox, port);
    g_autoptr(cJSON) result = cJSON_CreateObject();
    const char *browser[] = {getenv("BROWSER") ?: "xdg-open", url, NULL};

    if (!option(args, "print") && !ui.json && g_str_has_prefix(url, "http") &&
        !g_spawn_async(NULL, (char **)browser, NULL,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                       NULL, NULL, NULL))
        note("No browser was opened: there is no %s.", browser[0]);
    json_add_string(result, "url", url);
    return ui_result(result, url);
}

const Command OPEN_COMMAND = {
    "open",
    "[SANDBOX]",
    0,
    1,
    "Print a preview's URL and open it in a browser",
    "sbx open 7K2Q\nsbx open --port 5173 --print",
    open_preview,
    .options = {{"port", 'p', "PORT", "another port than the main one; it is exposed"},
                {"print", 0, NULL, "open no browser"}},
};

static void add_rows(cJSON *rows, const cJSON *sandbox, const char *list, bool exposed)
{
    const cJSON *port = NULL;

    cJSON_ArrayForEach (port, json_item(sandbox, list)) {
        if (exposed != (url_of(sandbox, port->valueint) != NULL))
            continue;

        cJSON *row = cJSON_CreateObject();
        json_add_int(row, "port", port->valueint);
        json_add_bool(row, "listening",
                      position_of(json_item(sandbox, "listening_ports"), port->valueint) >= 0);
        json_add_string(row, "url", url_of(sandbox, port->valueint));
        json_add(rows, NULL, row);
    }
}

static void apply_option(const Args *args, const char *name, bool exposed, cJSON **sandbox)
{
    const cJSON *value = NULL;

    cJSON_ArrayForEach (value, json_item(args->options, name)) {
        g_autoptr(cJSON) before = *sandbox;

        *sandbox = set_exposed(before, parse_port(args, value->valuestring), exposed);
    }
}

static int list_ports(const Args *args)
{
    g_autoptr(cJSON) sandbox = target_get(args->words[0] ?: ".");
    g_autoptr(cJSON) rows = cJSON_CreateArray();
    const cJSON *row = NULL;

    apply_option(args, "expose", true, &sandbox);
    apply_option(args, "hide", false, &sandbox);
    add_rows(rows, sandbox, "ports", true);
    add_rows(rows, sandbox, "listening_ports", false);
    if (ui.json)
        return ui_result(rows, NULL);
    ui_print(stdout, BOLD, "PORT   LISTENING  URL\n");
    cJSON_ArrayForEach (row, rows)
        ui_print(stdout, PLAIN, "%-6d %-10s %s\n", (int)json_int(row, "port"),
                 json_bool(row, "listening") ? "yes" : "no", json_string(row, "url") ?: "not exposed");
    return EXIT_SUCCESS;
}

const Command PORTS_COMMAND = {
    "ports",
    "[SANDBOX]",
    0,
    1,
    "List a sandbox's ports with their URLs, or change which are exposed",
    "sbx ports\nsbx ports 7K2Q --expose 8080",
    list_ports,
    .options = {{"expose", 0, "PORT", "give it a preview URL"}, {"hide", 0, "PORT", "take that away"}},
};
