#include "guest/detect/detect.h"

#include "guest/detect/project.h"
#include "lib/recipes.h"

#include <string.h>

typedef enum {
    CONFIDENCE_HIGH,
    CONFIDENCE_MEDIUM,
    CONFIDENCE_LOW,
} Confidence;

static const char *const CONFIDENCES[] = {"high", "medium", "low", NULL};

static G_GNUC_PRINTF(3, 4) void add_line(cJSON *object, const char *key, const char *format, ...)
{
    cJSON *lines = json_item(object, key);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    json_add_string(lines ? lines : cJSON_AddArrayToObject(object, key), NULL, line);
}

static bool is_declared(const Project *project, const cJSON *manager)
{
    const char *declared = json_string(project->package, "packageManager");
    const char *pattern = json_string(manager, "declared");
    g_autofree char *prefix = g_strconcat(json_string(manager, "name"), "@", NULL);

    return declared &&
           (pattern ? g_regex_match_simple(pattern, declared, 0, 0) : g_str_has_prefix(declared, prefix));
}

/* The one that package.json declares, else the first whose files are there, else the default.
 * `suggestion`, which gets a warning if there is doubt, may be NULL. */
static const cJSON *choose_manager(const Project *project, const cJSON *managers, const char *language,
                                   cJSON *suggestion)
{
    const cJSON *by_file = NULL;
    const cJSON *by_default = NULL;
    const cJSON *manager = NULL;
    const char *rival = NULL;

    cJSON_ArrayForEach (manager, managers) {
        if (!str_equal(json_string(manager, "language"), language))
            continue;
        if (is_declared(project, manager))
            return manager;

        const char *file = project_find_file(project, json_item(manager, "files"));
        if (file && !by_file)
            by_file = manager;
        else if (file && !json_bool(manager, "weak") &&
                 !str_equal(json_string(manager, "name"), json_string(by_file, "name")))
            rival = file;
        if (json_bool(manager, "default"))
            by_default = manager;
    }
    if (rival && suggestion)
        add_line(suggestion, "warnings", "%s belongs to another package manager; %s was chosen", rival,
                 json_string(by_file, "name"));
    return by_file ? by_file : by_default;
}

static void adapt(GString *text, const cJSON *manager)
{
    const cJSON *replacement = NULL;

    cJSON_ArrayForEach (replacement, json_item(manager, "replace"))
        g_string_replace(text, replacement->string, replacement->valuestring, 0);
}

char *detect_adapt_node_command(const Project *project, const char *command)
{
    g_autoptr(cJSON) data = recipes_load();
    GString *text = g_string_new(command);

    adapt(text, choose_manager(project, json_item(data, "package_managers"), "node", NULL));
    return g_string_free(text, false);
}

/* Fills in an entry's `becomes` if the file matches its pattern. Only a captured word comes from the file. */
static char *entry_from_file(const Project *project, const cJSON *entry, const char *file)
{
    g_autofree char *text = project_read_text(project, file);
    g_autoptr(GRegex) pattern = g_regex_new(json_string(entry, "pattern"), G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(pattern, text, 0, &match))
        return NULL;

    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autoptr(GString) module = g_string_new(file);
    g_string_replace(module, "/__init__", "", 0);
    g_string_replace(module, ".py", "", 0);
    g_strdelimit(module->str, "/", '.');

    GString *command = g_string_new(json_string(entry, "becomes"));
    g_string_replace(command, "{file}", file, 0);
    g_string_replace(command, "{module}", module->str, 0);
    g_string_replace(command, "{name}", name ? name : "", 0);
    return g_string_free(command, false);
}

/* A start script that runs a build's output has nothing to run in a fresh clone. */
static char *entry_from_script(const cJSON *scripts, const char *name)
{
    bool needs_build = str_equal(name, "start") && json_string(scripts, "build") &&
                       g_regex_match_simple("[ /](dist|build|out|lib)\\b", json_string(scripts, name), 0, 0);

    return g_strconcat(needs_build ? "pnpm run build && " : "", "exec pnpm run ", name, NULL);
}

/* The words that start this project's server, or NULL. *file is NULL if they run a script. */
static char *find_entry(const Project *project, const cJSON *entry, const char **file)
{
    const cJSON *scripts = json_item(project->package, "scripts");
    const cJSON *name = NULL;

    cJSON_ArrayForEach (name, json_item(entry, "scripts"))
        if (json_string(scripts, name->valuestring))
            return entry_from_script(scripts, name->valuestring);
    cJSON_ArrayForEach (name, json_item(entry, "files")) {
        char *command = entry_from_file(project, entry, name->valuestring);

        if (command) {
            *file = name->valuestring;
            return command;
        }
    }
    return NULL;
}

static bool find_dependency(const Project *project, const cJSON *detect, cJSON *suggestion)
{
    const cJSON *name = NULL;

    cJSON_ArrayForEach (name, json_item(detect, "dependencies")) {
        const char *file =
            project_find_dependency(project, json_string(detect, "language"), name->valuestring);

        if (file) {
            add_line(suggestion, "reasons", "%s lists %s", file, name->valuestring);
            return true;
        }
    }
    return false;
}

static void add_manifest(cJSON *suggestion, const cJSON *recipe, const char *entry_command,
                         const cJSON *manager)
{
    g_autoptr(GString) manifest = g_string_new(json_string(recipe, "suggested_manifest"));
    const char *usual_command = json_string(json_item(json_item(recipe, "detect"), "entry"), "replaces");

    if (entry_command)
        g_string_replace(manifest, usual_command, entry_command, 0);
    else if (usual_command)
        add_line(suggestion, "warnings", "the app's entry point was not found: check '%s' in the manifest",
                 usual_command);
    adapt(manifest, manager);

    json_add_string(suggestion, "package_manager", json_string(manager, "name"));
    json_add_string(suggestion, "suggested_manifest", manifest->str);
}

/* NULL if nothing in the project points to the recipe. */
static cJSON *suggest(const Project *project, const cJSON *recipe, const cJSON *managers)
{
    const cJSON *detect = json_item(recipe, "detect");
    const cJSON *entry = json_item(detect, "entry");
    const char *language = json_string(detect, "language");
    const char *preset = json_string(recipe, "preset");
    g_autoptr(cJSON) suggestion = cJSON_CreateObject();

    json_add_string(suggestion, "recipe", json_string(recipe, "id"));
    json_add_string(suggestion, "preset", preset ? preset : json_string(recipe, "id"));
    json_add_bool(suggestion, "runnable", preset != NULL);

    bool listed = find_dependency(project, detect, suggestion);
    const char *marker = project_find_file(project, json_item(detect, "files"));
    const char *entry_file = NULL;
    g_autofree char *command = find_entry(project, entry, &entry_file);
    /* Any Node project may have a start script or listen; a Python file that builds the app names its stack.
     */
    bool entry_tells = command && (json_bool(detect, "last_resort") || str_equal(language, "python"));
    if (!listed && !marker && !entry_tells)
        return NULL;

    if (marker)
        add_line(suggestion, "reasons", "%s is there", marker);
    if (entry_file)
        add_line(suggestion, "reasons", "%s starts the app", entry_file);
    else if (command)
        add_line(suggestion, "reasons", "package.json has a %s script", strrchr(command, ' ') + 1);

    Confidence confidence = listed || entry_file ? CONFIDENCE_MEDIUM : CONFIDENCE_LOW;
    if (listed && (command || !entry))
        confidence = CONFIDENCE_HIGH;
    json_add_string(suggestion, "confidence", CONFIDENCES[confidence]);

    add_manifest(suggestion, recipe, command, choose_manager(project, managers, language, suggestion));
    json_add(suggestion, "notes", json_copy(json_item(recipe, "notes")));
    json_add(suggestion, "config_snippets", json_copy(json_item(recipe, "config_snippets")));
    json_add(suggestion, "tags", json_copy(json_item(recipe, "tags")));
    return g_steal_pointer(&suggestion);
}

static Confidence confidence_of(const cJSON *suggestion)
{
    return (Confidence)str_index(CONFIDENCES, json_string(suggestion, "confidence"));
}

static int compare_suggestions(const void *a, const void *b)
{
    return (int)confidence_of(*(cJSON *const *)a) - (int)confidence_of(*(cJSON *const *)b);
}

/* The suggestions, best first; those that a sure one supersedes go into the result's `alternatives`. */
static GPtrArray *match_recipes(const Project *project, const cJSON *data, cJSON *result)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) superseded = g_hash_table_new(g_str_hash, g_str_equal);
    const cJSON *recipe = NULL;

    cJSON_ArrayForEach (recipe, json_item(data, "recipes")) {
        const cJSON *detect = json_item(recipe, "detect");
        const cJSON *other = NULL;
        if (found->len && json_bool(detect, "last_resort"))
            continue;

        g_autoptr(cJSON) suggestion = suggest(project, recipe, json_item(data, "package_managers"));
        if (!suggestion)
            continue;
        if (g_hash_table_contains(superseded, json_string(recipe, "id"))) {
            add_line(result, "alternatives", "%s", json_string(suggestion, "preset"));
            continue;
        }
        if (confidence_of(suggestion) == CONFIDENCE_HIGH)
            cJSON_ArrayForEach (other, json_item(detect, "supersedes"))
                g_hash_table_add(superseded, other->valuestring);
        g_ptr_array_add(found, g_steal_pointer(&suggestion));
    }
    g_ptr_array_sort(found, compare_suggestions); /* stable, so the recipes' order breaks ties */
    return found;
}

cJSON *detect_stack(const char *folder)
{
    g_autoptr(cJSON) data = recipes_load();
    g_autoptr(Project) project = project_open(folder);
    cJSON *result = cJSON_CreateObject();
    cJSON *suggestions = cJSON_AddArrayToObject(result, "suggestions");
    g_autoptr(GPtrArray) found = match_recipes(project, data, result);

    for (unsigned i = 0; i < project->warnings->len; i++)
        add_line(result, "warnings", "%s", (char *)project->warnings->pdata[i]);
    for (unsigned i = 0; i < found->len; i++)
        json_add(suggestions, NULL, found->pdata[i]);

    if (found->len == 0)
        add_line(result, "warnings",
                 "no known stack is at the top of the app directory; write sandbox.yaml by hand");
    else if (found->len > 1 && confidence_of(found->pdata[0]) == confidence_of(found->pdata[1]))
        add_line(result, "warnings",
                 "several stacks fit equally well; choose one, or run the others as workers");
    else
        json_add_string(result, "default_suggestion", json_string(found->pdata[0], "preset"));
    return result;
}
