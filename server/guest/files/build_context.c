/* GET /build-context: a folder as a tar, less what its .dockerignore names. */
#include "guest/files/glob.h"
#include "guest/files/handlers.h"
#include "guest/files/pack.h"
#include "guest/files/pump.h"
#include "guest/files/query.h"

#include <string.h>

#define IGNORE_FILE ".dockerignore"
#define MAX_IGNORE_BYTES (256 * KIB)

typedef struct {
    GRegex *glob;
    bool takes_back;
} Rule;

typedef struct {
    Place place;
    GArray *rules;
    bool has_exceptions;
    Pack *pack;
} Context;

static void rule_clear(void *rule)
{
    g_regex_unref(((Rule *)rule)->glob);
}

static void context_free(Context *context)
{
    place_clear(&context->place);
    g_clear_pointer(&context->pack, pack_free);
    g_array_unref(context->rules);
    g_free(context);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Context, context_free)

/* A pattern is anchored at the top, and covers what lies below a match. */
static bool add_rule(Context *context, const char *line, GError **error)
{
    Rule rule = {.takes_back = *line == '!'};
    const char *pattern = line + rule.takes_back;
    g_autofree char *rooted = g_strconcat("/", pattern + strspn(pattern, "/ \t"), NULL);
    g_autofree char *clean = g_canonicalize_filename(rooted, "/");
    g_autofree char *with_contents = g_strconcat(clean, "{,/**}", NULL);

    rule.glob = glob_compile(with_contents, error);
    if (!rule.glob) {
        g_prefix_error(error, IGNORE_FILE ": ");
        return false;
    }
    context->has_exceptions |= rule.takes_back;
    g_array_append_val(context->rules, rule);
    return true;
}

static bool read_rules(Context *context, GError **error)
{
    g_autofree char *folder = place_resolve(&context->place, true, error);
    g_autofree char *path = folder ? g_build_filename(folder, IGNORE_FILE, NULL) : NULL;
    g_autofree char *text = NULL;
    struct stat info;

    if (!path || stat(path, &info) < 0)
        return path != NULL;
    if (!S_ISREG(info.st_mode) || info.st_size > (off_t)MAX_IGNORE_BYTES)
        return FAIL(error, ERROR_INVALID, IGNORE_FILE " must be a file of at most %zu bytes",
                    MAX_IGNORE_BYTES);
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;

    g_auto(GStrv) lines = g_strsplit(text + (g_str_has_prefix(text, "\xef\xbb\xbf") ? 3 : 0), "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line != '#' && *g_strstrip(*line) && !add_rule(context, *line, error))
            return false;
    return true;
}

/* The last rule that matches decides. The builder is given an ignore file of the server's own. */
static bool is_ignored(void *data, const char *inner, bool as_parent)
{
    const Context *context = data;
    g_autofree char *path = g_strconcat("/", inner, NULL);

    if (as_parent && context->has_exceptions)
        return false;
    for (guint i = context->rules->len; i--;) {
        const Rule *rule = &g_array_index(context->rules, Rule, i);

        if (glob_matches(rule->glob, path))
            return !rule->takes_back || str_equal(inner, IGNORE_FILE);
    }
    return str_equal(inner, IGNORE_FILE);
}

static bool context_step(void *state, GString *out, bool *done, GError **error)
{
    Context *context = state;

    if (!context->pack) {
        WalkOptions options = {.all = true, .strict = true, .leaves_out = is_ignored, .data = context};
        Walk *walk = read_rules(context, error) ? walk_new(&context->place, options, error) : NULL;

        if (!walk)
            return false;
        context->pack = pack_new(walk, PACK_TAR);
    }
    return pack_step(context->pack, out, done, error);
}

bool files_build_context(Request *req, GError **error)
{
    g_autoptr(Context) context = g_new0(Context, 1);
    PumpSpec spec = {.lane = WORK_BULK,
                     .content_type = "application/x-tar",
                     .step = context_step,
                     .free_state = (GDestroyNotify)context_free};

    context->rules = g_array_new(false, false, sizeof(Rule));
    g_array_set_clear_func(context->rules, rule_clear);
    return query_place(req, "path", 0, &context->place, error) &&
           pump_start(req, &spec, g_steal_pointer(&context));
}
