#include "guest/files/content.h"
#include "guest/files/glob.h"
#include "guest/files/handlers.h"
#include "guest/files/pump.h"
#include "guest/files/query.h"

#include <string.h>

#define MAX_QUERY_BYTES 1024
#define MAX_FILE_BYTES (16 * MIB)
#define DEFAULT_MATCHES 1000
#define MAX_MATCHES 100000
/* Of a long line, a match shows this many characters, some of them before it. */
#define SHOWN_CHARACTERS 500
#define SHOWN_BEFORE 100

typedef struct {
    Place place;
    WalkOptions options;
    GRegex *glob;
    GRegex *pattern;
    char *literal; /* bytes that a matching file must hold, or NULL */
    int64_t limit;

    Walk *walk;
    const WalkEntry *entry;
    GBytes *text; /* of that entry, while lines of it are left */
    size_t offset;
    int64_t line;
    int64_t matches;
    int64_t skipped;
} Search;

static void search_free(Search *search)
{
    place_clear(&search->place);
    g_clear_pointer(&search->glob, g_regex_unref);
    g_clear_pointer(&search->pattern, g_regex_unref);
    g_clear_pointer(&search->walk, walk_free);
    g_bytes_unref(search->text);
    g_free(search->literal);
    g_free(search);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

static void open_entry(Search *search)
{
    const WalkEntry *entry = search->entry;
    size_t size = (size_t)entry->info.st_size;

    if (!S_ISREG(entry->info.st_mode) || size == 0 || !glob_matches(search->glob, entry->inner))
        return;

    autoclose int fd = size > MAX_FILE_BYTES ? -1 : walk_open(entry);
    g_autoptr(GBytes) bytes = fd < 0 ? NULL : content_read(fd, size);
    if (!bytes) {
        search->skipped++;
        return;
    }

    const char *text = g_bytes_get_data(bytes, &size);
    if (size == 0 || memchr(text, '\0', size) || (search->literal && !strstr(text, search->literal)))
        return;
    search->text = g_steal_pointer(&bytes);
    search->offset = g_str_has_prefix(text, "\uFEFF") ? strlen("\uFEFF") : 0;
    search->line = 0;
}

static char *take_line(Search *search)
{
    size_t size = 0;
    const char *start = (const char *)g_bytes_get_data(search->text, &size) + search->offset;
    size_t length = strcspn(start, "\n");
    char *line = g_utf8_make_valid(start, (gssize)(length - (length && start[length - 1] == '\r')));

    search->line++;
    search->offset += length + 1;
    if (search->offset >= size)
        g_clear_pointer(&search->text, g_bytes_unref);
    return line;
}

static cJSON *match_to_json(const Search *search, const char *line, int start)
{
    long column = g_utf8_strlen(line, start);
    long length = g_utf8_strlen(line, -1);
    long first = length > SHOWN_CHARACTERS ? MAX(0, column - SHOWN_BEFORE) : 0;
    g_autofree char *shown = g_utf8_substring(line, first, MIN(length, first + SHOWN_CHARACTERS));
    cJSON *json = cJSON_CreateObject();

    path_add_to_json(json, search->entry->path);
    json_add_int(json, "line", search->line);
    json_add_int(json, "column", column + 1);
    json_add_string(json, "text", shown);
    return json;
}

static bool finish(const Search *search, bool truncated, GString *out, bool *done)
{
    g_string_append_printf(out, "%s],\"truncated\":%s,\"skipped_files\":%" G_GINT64_FORMAT "}\n",
                           search->matches ? "" : "{\"matches\":[", truncated ? "true" : "false",
                           search->skipped);
    *done = true;
    return true;
}

static bool search_line(Search *search, GString *out, bool *done, GError **error)
{
    g_autofree char *line = take_line(search);
    g_autoptr(GMatchInfo) match = NULL;
    g_autoptr(GError) failure = NULL;
    int start = 0;

    if (!g_regex_match_full(search->pattern, line, -1, 0, 0, &match, &failure))
        return !failure ||
               FAIL(error, ERROR_INVALID, "query is too costly to match in '%s'", search->entry->path);
    if (search->matches == search->limit)
        return finish(search, true, out, done);

    g_match_info_fetch_pos(match, 0, &start, NULL);
    g_string_append(out, search->matches++ ? "," : "{\"matches\":[");
    pump_append_json(out, match_to_json(search, line, start));
    return true;
}

static bool search_step(void *state, GString *out, bool *done, GError **error)
{
    Search *search = state;

    if (search->text)
        return search_line(search, out, done, error);
    if (!search->walk)
        search->walk = walk_new(&search->place, search->options, error);
    if (!search->walk || !walk_next(search->walk, &search->entry, error))
        return false;
    if (!search->entry)
        return finish(search, false, out, done);
    open_entry(search);
    return true;
}

static bool read_pattern(const Request *req, Search *search, GError **error)
{
    const char *query = request_query(req, "query");
    bool is_regex = false;
    bool ignore_case = false;

    if (str_empty(query) || strlen(query) > MAX_QUERY_BYTES || !g_utf8_validate(query, -1, NULL))
        return FAIL(error, ERROR_INVALID, "query must be 1 to %d bytes of UTF-8", MAX_QUERY_BYTES);
    if (!request_query_bool(req, "regex", &is_regex, error) ||
        !request_query_bool(req, "ignore_case", &ignore_case, error))
        return false;

    g_autofree char *source = is_regex ? g_strdup(query) : g_regex_escape_string(query, -1);
    g_autoptr(GError) failure = NULL;
    search->literal = is_regex || ignore_case ? NULL : g_strdup(query);
    search->pattern = g_regex_new(source, ignore_case ? G_REGEX_CASELESS : 0, 0, &failure);
    return search->pattern || FAIL(error, ERROR_INVALID, "query: %s", failure->message);
}

bool files_search(Request *req, GError **error)
{
    static const PumpSpec spec = {.lane = WORK_BULK,
                                  .content_type = "application/json",
                                  .step = search_step,
                                  .free_state = (GDestroyNotify)search_free};
    g_autoptr(Search) search = g_new0(Search, 1);

    search->limit = DEFAULT_MATCHES;
    return read_pattern(req, search, error) && query_place(req, "path", 0, &search->place, error) &&
           query_walk(req, &search->options, &search->glob, error) &&
           request_query_int(req, "limit", 1, MAX_MATCHES, &search->limit, error) &&
           pump_start(req, &spec, g_steal_pointer(&search));
}
