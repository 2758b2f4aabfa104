#include "core/agent_set_content.h"

#include <string.h>

/* Two sets' instructions must fit in one environment variable. */
#define MAX_INSTRUCTIONS_BYTES (32 * KIB)
#define MAX_FILE_BYTES (128 * KIB)
#define MAX_WORD_BYTES (8 * KIB)
#define MAX_SKILLS 50
#define MAX_SERVERS 20
#define MAX_ITEMS 100

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})
/* No part of it is empty, "." or "..". */
#define INNER_PATH "^(?!(.*/)?\\.\\.?(/|\\z))[^/\\x01-\\x1f]{1,200}(/[^/\\x01-\\x1f]{1,200}){0,9}\\z"

typedef bool EntryFn(cJSON *entry, const cJSON *previous, GError **error);

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, 0, 0);
}

bool agent_set_check_name(const char *name, GError **error)
{
    return matches("^(?=.{1,64}\\z)[a-z0-9]+(-[a-z0-9]+)*\\z", name) ||
           FAIL(error, ERROR_INVALID, "a name has up to 64 of a-z and 0-9, with single dashes between");
}

/* Agents miss the front matter of a file that has a BOM or CRLF. */
static char *tidy(const char *text)
{
    GString *tidied = g_string_new(g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text);

    g_string_replace(tidied, "\r\n", "\n", 0);
    return g_strchug(g_string_free(tidied, false));
}

static bool read_entries(cJSON *parent, const char *key, int max, EntryFn *read, const cJSON *previous,
                         GError **error)
{
    const cJSON *entries = NULL;
    cJSON *entry = NULL;

    if (!json_read_object(parent, key, &entries, error))
        return false;
    if (cJSON_GetArraySize(entries) > max)
        return FAIL(error, ERROR_INVALID, "'%s' may have %d entries", key, max);
    cJSON_ArrayForEach (entry, entries) {
        if (!agent_set_check_name(entry->string, error) ||
            !(cJSON_IsObject(entry) || FAIL(error, ERROR_INVALID, "it must be an object")) ||
            !read(entry, json_item(json_item(previous, key), entry->string), error)) {
            g_autofree char *name =
                g_utf8_substring(entry->string, 0, MIN(g_utf8_strlen(entry->string, -1), 64));
            g_prefix_error(error, "%s.%s: ", key, name);
            return false;
        }
    }
    if (!entries)
        json_set(parent, key, cJSON_CreateObject());
    return true;
}

static bool check_git(const cJSON *git, GError **error)
{
    const char *url = NULL;
    const char *ref = "HEAD";
    const char *path = NULL;

    if (!json_check_keys(git, KEYS("url", "ref", "path"), error) ||
        !json_require_string(git, "url", 2000, &url, error) ||
        !json_read_string(git, "ref", 200, &ref, error) || !json_read_string(git, "path", 1000, &path, error))
        return false;
    if (!matches("^(https?|git)://[\\w.:\\[\\]-]+/[!-~]+\\z", url))
        return FAIL(error, ERROR_INVALID,
                    "'url' must be an https://, http:// or git:// URL with no credentials");
    if (!matches("^\\w[\\w./-]*\\z", ref))
        return FAIL(error, ERROR_INVALID, "'ref' must be a branch, a tag or a commit");
    return !path || matches(INNER_PATH, path) ||
           FAIL(error, ERROR_INVALID, "'path' must be a folder in the repository, such as skills/pdf");
}

static bool check_skill_files(const cJSON *files, GError **error)
{
    const cJSON *file = NULL;

    if (cJSON_GetArraySize(files) > MAX_ITEMS)
        return FAIL(error, ERROR_INVALID, "'files' may have %d entries", MAX_ITEMS);
    cJSON_ArrayForEach (file, files)
        if (!cJSON_IsString(file) || !matches(INNER_PATH, file->string) ||
            str_equal(file->string, "SKILL.md"))
            return FAIL(error, ERROR_INVALID,
                        "'files' maps paths inside the skill, other than SKILL.md, to text");
    return true;
}

/* An agent ignores a skill without these two, and says nothing. */
static bool check_front_matter(const char *name, const char *content, GError **error)
{
    const char *end = matches("^--- *\n", content) ? strstr(content, "\n---") : NULL;
    g_autofree char *front = end ? g_strndup(content, (size_t)(end - content)) : g_strdup("");
    g_autofree char *named = g_strdup_printf("(?m)^name: +([\"']?)%s\\1 *(#.*)?$", name);

    return (matches(named, front) && matches("(?m)^description:(\\s*\n)? +\\S", front)) ||
           FAIL(error, ERROR_INVALID,
                "'content' must be a SKILL.md, with \"name: %s\" and a \"description:\" between two lines of "
                "---",
                name);
}

static bool read_skill(cJSON *skill, const cJSON *previous, GError **error)
{
    const cJSON *git = NULL;
    const cJSON *files = NULL;
    const char *content = NULL;

    if (!json_read_object(skill, "git", &git, error))
        return false;
    if (git)
        return json_check_keys(skill, KEYS("git"), error) && check_git(git, error);
    if (!json_check_keys(skill, KEYS("content", "files"), error) ||
        !json_require_string(skill, "content", MAX_FILE_BYTES, &content, error) ||
        !json_read_object(skill, "files", &files, error) || !check_skill_files(files, error))
        return false;

    g_autofree char *tidied = tidy(content);
    json_set(skill, "content", cJSON_CreateString(tidied));
    return check_front_matter(skill->string, tidied, error);
}

static const char *secrets_field(const cJSON *server)
{
    return json_item(server, "url") ? "headers" : "env";
}

static bool read_secrets(cJSON *server, const cJSON *previous, GError **error)
{
    const char *field = secrets_field(server);
    const cJSON *given = NULL;
    const cJSON *item = NULL;
    g_autoptr(cJSON) values = cJSON_CreateObject();

    if (!json_read_object(server, field, &given, error))
        return false;
    if (cJSON_GetArraySize(given) > MAX_ITEMS)
        return FAIL(error, ERROR_INVALID, "'%s' may have %d entries", field, MAX_ITEMS);
    cJSON_ArrayForEach (item, given) {
        const char *value = cJSON_IsNull(item) ? json_string(json_item(previous, field), item->string)
                                               : cJSON_GetStringValue(item);

        if (!matches("^[A-Za-z_][A-Za-z0-9_-]{0,127}\\z", item->string))
            return FAIL(error, ERROR_INVALID, "a name in '%s' has letters, digits, _ and -", field);
        if (!value || strlen(value) > MAX_WORD_BYTES || strpbrk(value, "\r\n"))
            return FAIL(error, ERROR_INVALID,
                        "'%s' must be one line of up to %zu KiB, or null to keep a stored value",
                        item->string, MAX_WORD_BYTES / KIB);
        json_add_string(values, item->string, value);
    }
    json_set(server, field, g_steal_pointer(&values));
    return true;
}

static bool read_server(cJSON *server, const cJSON *previous, GError **error)
{
    bool remote = json_item(server, "url") != NULL;
    const char *const *types = remote ? KEYS("http") : KEYS("stdio");
    const char *target = NULL;
    const cJSON *arguments = NULL;

    if (!json_check_keys(server,
                         remote ? KEYS("type", "url", "headers") : KEYS("type", "command", "args", "env"),
                         error) ||
        !json_read_choice(server, "type", types, &(int){0}, error) ||
        !json_require_string(server, remote ? "url" : "command", MAX_WORD_BYTES, &target, error) ||
        !json_read_strings(server, "args", MAX_ITEMS, &arguments, error))
        return false;
    if (remote && !matches("^https?://[!-~]+\\z", target))
        return FAIL(error, ERROR_INVALID, "'url' must be an http:// or https:// URL");
    return read_secrets(server, previous, error);
}

cJSON *agent_set_content_read(const cJSON *fields, const cJSON *previous, GError **error)
{
    const char *instructions = "";
    if (!json_read_string(fields, "instructions", MAX_INSTRUCTIONS_BYTES, &instructions, error))
        return NULL;

    g_autofree char *tidied = tidy(instructions);
    g_autoptr(cJSON) content = cJSON_CreateObject();
    json_add_string(content, "instructions", tidied);
    json_add(content, "skills", json_copy(json_item(fields, "skills")));
    json_add(content, "mcp_servers", json_copy(json_item(fields, "mcp_servers")));
    if (!read_entries(content, "skills", MAX_SKILLS, read_skill, previous, error) ||
        !read_entries(content, "mcp_servers", MAX_SERVERS, read_server, previous, error))
        return NULL;
    return g_steal_pointer(&content);
}

void agent_set_content_hide_secrets(cJSON *content)
{
    cJSON *server = NULL;
    const cJSON *secret = NULL;

    cJSON_ArrayForEach (server, json_item(content, "mcp_servers")) {
        cJSON *hidden = cJSON_CreateObject();

        cJSON_ArrayForEach (secret, json_item(server, secrets_field(server)))
            cJSON_AddNullToObject(hidden, secret->string);
        json_set(server, secrets_field(server), hidden);
    }
}

cJSON *mcp_server_to_acp(const cJSON *server)
{
    cJSON *acp = cJSON_CreateObject();
    cJSON *pairs = cJSON_AddArrayToObject(acp, secrets_field(server));
    const cJSON *secret = NULL;

    json_add_string(acp, "name", server->string);
    if (json_item(server, "url")) {
        json_add_string(acp, "type", "http");
        json_add_string(acp, "url", json_string(server, "url"));
    } else {
        json_add_string(acp, "command", json_string(server, "command"));
        json_add(acp, "args", json_copy(json_item(server, "args")) ?: cJSON_CreateArray());
    }
    cJSON_ArrayForEach (secret, json_item(server, secrets_field(server))) {
        cJSON *pair = cJSON_CreateObject();

        json_add_string(pair, "name", secret->string);
        json_add_string(pair, "value", secret->valuestring);
        json_add(pairs, NULL, pair);
    }
    return acp;
}
