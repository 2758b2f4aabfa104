#include "lib/manifest.h"

#include "lib/yaml.h"

#include <string.h>

#define DEFAULT_PORT 3000
#define DEFAULT_BUILD_TIMEOUT_S 120
#define DEFAULT_RELEASE_TIMEOUT_S 600
#define MAX_BUILD_TIMEOUT_S 86400
#define MAX_COMMAND_BYTES (64 * KIB)
#define MAX_NAME_LENGTH 64
#define MAX_MESSAGES 50

const ManifestService MANIFEST_SERVICES[] = {
    {"postgres", "DATABASE_URL", "postgresql://sandbox@127.0.0.1:5432/app"},
    {"redis", "REDIS_URL", "redis://127.0.0.1:6379"},
    {0},
};

typedef struct {
    Manifest *manifest;
    const YamlSource *source; /* NULL for a missing file */
    const cJSON *env;
} Parser;

G_GNUC_PRINTF(4, 5)
static void note(const Parser *parser, GPtrArray *list, const cJSON *where, const char *format, ...)
{
    va_list arguments;

    if (list->len == MAX_MESSAGES)
        return;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(list, where
                              ? g_strdup_printf("line %d: %s", yaml_source_line(parser->source, where), text)
                              : g_strdup(text));
}

#define REFUSE(parser, ...) note(parser, (parser)->manifest->errors, __VA_ARGS__)
#define WARN(parser, ...) note(parser, (parser)->manifest->warnings, __VA_ARGS__)

/* A key with no value counts as absent. */
static const cJSON *field(const cJSON *mapping, const char *key)
{
    const cJSON *value = cJSON_IsObject(mapping) ? json_item(mapping, key) : NULL;

    return cJSON_IsNull(value) ? NULL : value;
}

static void check_mapping(const Parser *parser, const cJSON *value, const char *what, const char *const *keys)
{
    g_autofree char *known = g_strjoinv(", ", (char **)keys);
    const cJSON *item = NULL;

    if (value && !cJSON_IsObject(value)) {
        REFUSE(parser, value, "%s must be a mapping with the keys %s", what, known);
        return;
    }
    cJSON_ArrayForEach (item, value)
        if (str_index(keys, item->string) < 0)
            REFUSE(parser, item, "unknown key '%.100s' in %s; the keys are %s", item->string, what, known);
}

/* The text of `key`, else of the environment's `variable` (if not NULL), else NULL. */
static const char *read_text(const Parser *parser, const cJSON *mapping, const char *key,
                             const char *variable)
{
    const cJSON *value = field(mapping, key);

    if (!value) {
        const char *setting = variable ? json_string(parser->env, variable) : NULL;

        return str_empty(setting) ? NULL : setting;
    }

    const char *text = yaml_source_text(parser->source, value);
    if (!text)
        REFUSE(parser, value, "'%s' must be a single value; quote text that starts with '[' or '{'", key);
    else if (strlen(text) > MAX_COMMAND_BYTES)
        REFUSE(parser, value, "'%s' is over the limit of %zu bytes", key, MAX_COMMAND_BYTES);
    return text;
}

static int read_number(const Parser *parser, const cJSON *mapping, const char *key, const char *variable,
                       int max, int fallback)
{
    const char *text = read_text(parser, mapping, key, variable);
    const cJSON *value = field(mapping, key);
    gint64 number = fallback;

    if (text && !g_ascii_string_to_signed(text, 10, 1, max, &number, NULL))
        REFUSE(parser, value, "'%s' must be a whole number from 1 to %d, not '%.100s'",
               value ? key : variable, max, text);
    return (int)number;
}

static bool read_flag(const Parser *parser, const cJSON *mapping, const char *key)
{
    static const char *const WORDS[] = {"false", "true", "no", "yes", "off", "on", NULL};
    const char *text = read_text(parser, mapping, key, NULL);
    g_autofree char *word = g_ascii_strdown(text ?: "false", -1);
    int index = str_index(WORDS, word);

    if (index < 0)
        REFUSE(parser, field(mapping, key), "'%s' must be true or false, not '%.100s'", key, text);
    return index % 2 == 1;
}

static bool is_blank(const char *text)
{
    return !text || !text[strspn(text, " \t\r\n")];
}

static ManifestProcess *add_process(const Parser *parser, const cJSON *mapping, const char *name,
                                    const char *command)
{
    ManifestProcess *process = g_new(ManifestProcess, 1);

    *process = (ManifestProcess){
        .name = g_strdup(name),
        .command = g_strdup(command),
        .restart_after_task = read_flag(parser, mapping, "restart_after_task"),
    };
    g_ptr_array_add(parser->manifest->processes, process);
    return process;
}

static void process_free(void *data)
{
    ManifestProcess *process = data;

    g_free(process->name);
    g_free(process->command);
    g_free(process->health_path);
    g_free(process);
}

static void check_command_port(const Parser *parser, const cJSON *web, const ManifestProcess *process)
{
    static const char *const MARKS[] = {"--port ", "--port=", " -p ", "PORT="};
    const cJSON *command = field(web, "command");

    if (!command)
        return;
    if (!field(web, "port"))
        WARN(parser, command, "'web' has no 'port', so the command must listen on %d", process->port);
    for (size_t i = 0; i < G_N_ELEMENTS(MARKS); i++) {
        const char *mark = strstr(process->command, MARKS[i]);
        gint64 port = mark ? g_ascii_strtoll(mark + strlen(MARKS[i]), NULL, 10) : 0;

        if (port > 0 && port <= UINT16_MAX && port != process->port)
            WARN(parser, command, "the command names port %d, but 'port' is %d", (int)port, process->port);
    }
}

static bool is_request_path(const char *text)
{
    for (const char *c = text; *c; c++)
        if (!g_ascii_isgraph(*c))
            return false;
    return *text == '/';
}

static char *read_health_path(const Parser *parser, const cJSON *mapping, const char *variable)
{
    const char *path = read_text(parser, mapping, "health_path", variable);

    if (str_empty(path))
        return NULL;
    if (!is_request_path(path))
        REFUSE(parser, field(mapping, "health_path"),
               "'health_path' must start with '/' and be ASCII with no spaces, not '%.100s'", path);
    return g_strdup(path);
}

static void read_web(const Parser *parser, const cJSON *web)
{
    static const char *const KEYS[] = {"command", "port", "health_path", "restart_after_task", NULL};

    check_mapping(parser, web, "'web'", KEYS);

    const char *command = read_text(parser, web, "command", "RUNTIMED_DEV_CMD");
    g_autofree char *path = read_health_path(parser, web, "RUNTIMED_HEALTH_PATH");
    ManifestProcess *process =
        add_process(parser, web, MANIFEST_WEB_NAME, is_blank(command) ? MANIFEST_DEFAULT_WEB : command);

    process->port = read_number(parser, web, "port", "RUNTIMED_PREVIEW_PORT", UINT16_MAX, DEFAULT_PORT);
    process->health_path = g_strdup(path ?: "/");
    check_command_port(parser, web, process);
    parser->manifest->web = process;

    if (web) {
        cJSON *declared = cJSON_AddObjectToObject(parser->manifest->declared, "web");

        json_add_string(declared, "command", field(web, "command") && command ? command : "");
        json_add_int(declared, "port", field(web, "port") ? process->port : 0);
        json_add_string(declared, "health_path", field(web, "health_path") && path ? path : "");
    }
}

bool manifest_is_name(const char *text)
{
    size_t length = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-");

    return length > 0 && length <= MAX_NAME_LENGTH && !text[length];
}

const ManifestProcess *manifest_find(const Manifest *manifest, const char *name)
{
    for (guint i = 0; i < manifest->processes->len; i++) {
        const ManifestProcess *process = manifest->processes->pdata[i];

        if (str_equal(process->name, name))
            return process;
    }
    return NULL;
}

static void read_worker(const Parser *parser, const cJSON *worker)
{
    static const char *const KEYS[] = {"name", "command", "restart_after_task", NULL};

    check_mapping(parser, worker, "a worker", KEYS);
    if (!cJSON_IsObject(worker))
        return;

    const char *name = read_text(parser, worker, "name", NULL);
    const char *command = read_text(parser, worker, "command", NULL);
    if (!name || !manifest_is_name(name))
        REFUSE(parser, field(worker, "name") ?: worker,
               "a worker needs a 'name' of 1 to %d letters, digits, '_' or '-'", MAX_NAME_LENGTH);
    else if (manifest_find(parser->manifest, name))
        REFUSE(parser, field(worker, "name"), "another process already has the name '%s'", name);
    if (is_blank(command))
        REFUSE(parser, worker, "a worker needs a 'command'");
    add_process(parser, worker, name ?: "", command ?: "");
}

static void read_workers(const Parser *parser, const cJSON *workers)
{
    const cJSON *worker = NULL;

    if (workers && !cJSON_IsArray(workers))
        REFUSE(parser, workers, "'workers' must be a list, each item starting with '- '");
    else if (cJSON_GetArraySize(workers) > MANIFEST_MAX_WORKERS)
        REFUSE(parser, workers, "'workers' is limited to %d", MANIFEST_MAX_WORKERS);
    else
        cJSON_ArrayForEach (worker, workers)
            read_worker(parser, worker);
}

static void read_service(const Parser *parser, const cJSON *item)
{
    const char *text = yaml_source_text(parser->source, item) ?: "";
    const char *name = g_ascii_strcasecmp(text, "postgresql") == 0 ? "postgres" : text;
    const ManifestService *service = MANIFEST_SERVICES;

    while (service->name && g_ascii_strcasecmp(service->name, name) != 0)
        service++;
    if (!service->name) {
        REFUSE(parser, item, "a service is 'postgres' or 'redis', not '%.100s'", text);
    } else if (manifest_find(parser->manifest, service->name)) {
        REFUSE(parser, item, "another process already has the name '%s'", service->name);
    } else {
        add_process(parser, NULL, service->name, "")->is_service = true;
        parser->manifest->has_services = true;
    }
}

static void read_services(const Parser *parser, const cJSON *services)
{
    const cJSON *item = NULL;

    if (services && !cJSON_IsArray(services))
        REFUSE(parser, services, "'services' must be a list, such as [postgres, redis]");
    else
        cJSON_ArrayForEach (item, services)
            read_service(parser, item);
}

static void read_build(const Parser *parser, const cJSON *build)
{
    static const char *const KEYS[] = {"command", "timeout_seconds", NULL};
    Manifest *manifest = parser->manifest;

    check_mapping(parser, build, "'build'", KEYS);

    const char *command = read_text(parser, build, "command", "RUNTIMED_BUILD_CMD") ?: MANIFEST_DEFAULT_BUILD;
    manifest->build_command = g_strdup(is_blank(command) ? "" : command);
    manifest->build_timeout_s =
        read_number(parser, build, "timeout_seconds", "RUNTIMED_BUILD_TIMEOUT_SECONDS", MAX_BUILD_TIMEOUT_S,
                    DEFAULT_BUILD_TIMEOUT_S);
}

/* A folder in the app directory, in its shortest spelling. */
static char *read_folder(const Parser *parser, const cJSON *mapping, const char *key, bool may_be_top)
{
    const char *text = read_text(parser, mapping, key, NULL);
    g_autofree char *full = is_blank(text) ? NULL : g_canonicalize_filename(text, "/");

    if (full && (*text == '/' || g_regex_match_simple("(^|/)\\.\\.(/|$)", text, G_REGEX_RAW, 0) ||
                 !(full[1] || may_be_top)))
        REFUSE(parser, field(mapping, key), "'%s' must be a folder inside the app's, not '%.100s'", key,
               text);
    return full ? g_strdup(full[1] ? full + 1 : ".") : NULL;
}

static char *read_command(const Parser *parser, const cJSON *mapping, const char *key)
{
    const char *text = read_text(parser, mapping, key, NULL);

    return is_blank(text) ? NULL : g_strdup(text);
}

static void read_release(const Parser *parser, const cJSON *section)
{
    static const char *const KEYS[] = {"build", "command",     "static",          "migration",
                                       "data",  "health_path", "timeout_seconds", NULL};
    ManifestRelease *release = &parser->manifest->release;

    check_mapping(parser, section, "'release'", KEYS);
    release->build = g_strdup(read_text(parser, section, "build", NULL));
    release->command = read_command(parser, section, "command");
    release->folder = read_folder(parser, section, "static", true);
    release->migration = read_command(parser, section, "migration");
    release->data = read_folder(parser, section, "data", false);
    release->health_path = read_health_path(parser, section, NULL);
    release->timeout_s = read_number(parser, section, "timeout_seconds", NULL, MANIFEST_MAX_RELEASE_TIMEOUT_S,
                                     DEFAULT_RELEASE_TIMEOUT_S);
    if (release->command && release->folder)
        REFUSE(parser, field(section, "static"), "a release has either 'command' or 'static'");
}

void manifest_add_workers_and_services(const Manifest *manifest, cJSON *json)
{
    cJSON *workers = cJSON_AddArrayToObject(json, "workers");
    cJSON *services = manifest->has_services ? cJSON_AddArrayToObject(json, "services") : NULL;

    for (guint i = manifest->web ? 1 : 0; i < manifest->processes->len; i++) {
        const ManifestProcess *process = manifest->processes->pdata[i];

        if (process->is_service) {
            json_add_string(services, NULL, process->name);
            continue;
        }

        cJSON *worker = cJSON_CreateObject();
        json_add_string(worker, "name", process->name);
        json_add_string(worker, "command", process->command);
        json_add(workers, NULL, worker);
    }
}

static void read_root(const Parser *parser, const cJSON *root)
{
    static const char *const KEYS[] = {"version", "web", "build", "workers", "services", "release", NULL};
    Manifest *manifest = parser->manifest;
    const cJSON *web = field(root, "web");
    const cJSON *workers = field(root, "workers");

    check_mapping(parser, root, MANIFEST_FILE, KEYS);

    const char *version = read_text(parser, root, "version", NULL);
    if (version && !str_equal(version, "1"))
        REFUSE(parser, field(root, "version"), "'version' must be 1, not '%.100s'", version);
    if (root && !version)
        WARN(parser, root, "there is no 'version'; 1 is assumed");

    manifest->is_default = !root;
    manifest->declared = cJSON_CreateObject();
    if (web || !workers)
        read_web(parser, web);
    read_workers(parser, workers);
    read_services(parser, field(root, "services"));
    read_build(parser, field(root, "build"));
    read_release(parser, field(root, "release"));
    manifest_add_workers_and_services(manifest, manifest->declared);

    if (parser->source && !web && !workers)
        WARN(parser, root, "there is neither 'web' nor 'workers', so the default web app runs");
    if (!manifest->processes->len)
        WARN(parser, workers, "there is nothing to run");
}

Manifest *manifest_parse(const char *text, size_t length, const cJSON *env)
{
    Manifest *manifest = g_new(Manifest, 1);
    g_autoptr(YamlSource) source = NULL;
    g_autoptr(GError) error = NULL;

    *manifest = (Manifest){
        .errors = g_ptr_array_new_with_free_func(g_free),
        .warnings = g_ptr_array_new_with_free_func(g_free),
        .processes = g_ptr_array_new_with_free_func(process_free),
    };
    if (length > MANIFEST_MAX_BYTES)
        error = error_new(ERROR_TOO_LARGE, "the file is over the limit of %zu bytes", MANIFEST_MAX_BYTES);
    else if (text)
        source = yaml_source_parse(text, length, &error);
    if (error) {
        g_ptr_array_add(manifest->errors, g_strdup(error->message));
        return manifest;
    }

    const cJSON *root = source ? yaml_source_root(source) : NULL;
    read_root(&(Parser){.manifest = manifest, .source = source, .env = env},
              cJSON_IsNull(root) ? NULL : root);
    return manifest;
}

void manifest_free(Manifest *manifest)
{
    g_ptr_array_unref(manifest->errors);
    g_ptr_array_unref(manifest->warnings);
    g_ptr_array_unref(manifest->processes);
    g_free(manifest->build_command);
    g_free(manifest->release.build);
    g_free(manifest->release.command);
    g_free(manifest->release.folder);
    g_free(manifest->release.migration);
    g_free(manifest->release.data);
    g_free(manifest->release.health_path);
    cJSON_Delete(manifest->declared);
    g_free(manifest);
}

static cJSON *messages_to_json(const GPtrArray *messages)
{
    cJSON *list = cJSON_CreateArray();

    for (guint i = 0; i < messages->len; i++)
        json_add_string(list, NULL, messages->pdata[i]);
    return list;
}

cJSON *manifest_to_validation(const Manifest *manifest)
{
    cJSON *validation = cJSON_CreateObject();

    json_add_bool(validation, "valid", manifest_is_valid(manifest));
    json_add(validation, "errors", messages_to_json(manifest->errors));
    json_add(validation, "warnings", messages_to_json(manifest->warnings));
    json_add(validation, "parsed", json_copy(manifest->declared));
    if (!manifest_is_valid(manifest))
        return validation;

    cJSON *effective = cJSON_AddObjectToObject(validation, "effective");
    if (manifest->web) {
        cJSON *web = cJSON_AddObjectToObject(effective, "web");

        json_add_string(web, "command", manifest->web->command);
        json_add_int(web, "port", manifest->web->port);
        json_add_string(web, "health_path", manifest->web->health_path);
    }
    manifest_add_workers_and_services(manifest, effective);
    return validation;
}
