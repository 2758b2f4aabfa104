#include "guest/release/plan.h"

#include "guest/detect/detect.h"
#include "lib/error.h"

#define MAX_SCRIPT_DEPTH 3
#define INSTALL "[ -d node_modules ] || pnpm install\n"
#define NO_START_SCRIPT "In a Node project, a 'start' script that runs the production server will do too"

#define WORD "(?<![\\w.-])"
#define RUN WORD "(?:pnpm|npm|yarn|bun)(?: run)? "
/* Neither a build nor a test for the program's file. */
#define VITE WORD "vite(\\.js)?(?=[\\s\"';]|$)(?! \\]|[^\\n&;|]*\\bbuild\\b)"
#define ASTRO WORD "astro (dev|preview)\\b"

/* A development server, and what takes its place. The first that fits counts. */
typedef struct {
    const char *pattern;
    const char *dependency; /* that the project must have, or NULL */
    const char *program;    /* whose `build` stands in for a build script */
    const char *output;     /* of the build */
    const char *command;    /* NULL to serve the output as files */
    const char *advice;     /* in place of the last three, if nothing can take its place */
} Server;

static const Server SERVERS[] = {
    {WORD "next( dev\\b| -|$)", NULL, "next", ".next",
     .command = "NEXT_TELEMETRY_DISABLED=1 exec node node_modules/next/dist/bin/next start"},
    {WORD "nux[ti] dev\\b", NULL, "nuxt", ".output", .command = "exec node .output/server/index.mjs"},
    {ASTRO, "@astrojs/node", "astro", "dist", .command = "exec node dist/server/entry.mjs"},
    {ASTRO, NULL, "astro", .output = "dist"},
    {VITE, "@sveltejs/adapter-node", "vite", "build",
     .command = "PROTOCOL_HEADER=x-forwarded-proto exec node build/index.js"},
    {VITE, "@sveltejs/adapter-static", "vite", .output = "build"},
    {VITE, "@sveltejs/kit",
     .advice = "Or build with @sveltejs/adapter-node or @sveltejs/adapter-static, which need no such key"},
    {VITE, NULL, "vite", .output = "dist"},
    {WORD "react-scripts start\\b", NULL, "react-scripts", .output = "build"},
    {WORD "(manage\\.py|django-admin|django) runserver",
     .advice = "For Django, turn DEBUG off, set ALLOWED_HOSTS, and use a command such as "
               "'.venv/bin/python -m uvicorn PROJECT.asgi:application --port $PORT'"},
    {WORD "flask( [^\\n&;|]*)? run\\b",
     .advice = "For Flask, use a command such as 'python3 -m uvicorn --interface wsgi app:app --port $PORT'"},
    {WORD "(http\\.server|http-server|live-server)(?![\\w./-])",
     .advice = "'static: FOLDER' serves a folder without its dot files"},
    {WORD "(nodemon|ts-node-dev|tsx watch|webpack-dev-server|gatsby develop|hugo server?|php -S|"
          "(fastapi|react-router|remix|wrangler) (vite:)?dev|"
          "(pnpm|npm|yarn|bun|turbo) (?!install|ci )[^\\n&;|]*(?<= )dev|"
          "(artisan|jekyll|mkdocs|ng|vue-cli-service|webpack) serve)(?![\\w./-])",
     .advice = NO_START_SCRIPT},
};

/* Whole commands that serve a folder's files. The first group, if it matched, is the folder. */
static const struct {
    const char *pattern;
    const char *folder;
} FILE_SERVERS[] = {
    {"\\Aexec python3 serve\\.py\\s*\\z", "public"},
    {"\\Aexec node \\Q" RELEASE_FILE_SERVER "\\E (?:\\.|(\\w[\\w/-]*))\\s*\\z", "."},
    {"\\A(?:exec )?python3? -m http\\.server(?: \\d+| \\$PORT| (?:-b|--bind) [\\d.:]+|"
     " (?:-d|--directory) (\\w[\\w/-]*))*\\s*\\z",
     "."},
};

/* Flask finds the app as for `flask run`, and uvicorn serves it. */
#define FLASK_RUN "(\\.venv/bin/python) -m flask --app ([\\w.:]+) run\\b[\\w .=-]*$"
#define FLASK_UNDER_UVICORN                                                                                  \
    "\\1 -c 'import os, uvicorn, flask.cli as cli; cli.load_dotenv(); "                                      \
    "uvicorn.run(cli.ScriptInfo(\"\\2\").load_app(), interface=\"wsgi\", port=int(os.environ[\"PORT\"]))'"

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

static bool matches(const char *pattern, const char *command)
{
    g_autoptr(GRegex) regex = compile(pattern);

    return g_regex_match(regex, command, 0, NULL);
}

static void rewrite(char **command, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autofree char *changed = g_regex_replace(regex, *command, -1, 0, replacement, 0, NULL);

    str_set(command, changed ?: "");
}

static const char *script_of(const Project *project, const char *name)
{
    return json_string(json_item(project->package, "scripts"), name);
}

static gboolean on_script_call(const GMatchInfo *match, GString *out, void *project)
{
    g_autofree char *call = g_match_info_fetch(match, 0);
    g_autofree char *name = g_match_info_fetch(match, 1);

    g_string_append(out, script_of(project, name) ?: call);
    return out->len > MANIFEST_MAX_BYTES;
}

/* The command, with the text of package.json's scripts where it calls them. */
static char *expand_scripts(const Project *project, const char *command)
{
    g_autoptr(GRegex) call = compile(RUN "(?!build)([\\w:-]+)");
    char *text = g_strdup(command);

    for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
        g_autofree char *outer = text;

        text = g_regex_replace_eval(call, outer, -1, 0, 0, on_script_call, (void *)project, NULL)
                   ?: g_strdup(outer);
    }
    return text;
}

static const Server *find_server(const Project *project, const char *command)
{
    g_autofree char *text = expand_scripts(project, command);

    for (const Server *server = SERVERS; server < SERVERS + G_N_ELEMENTS(SERVERS); server++)
        if (matches(server->pattern, text) &&
            (!server->dependency || project_find_dependency(project, "node", server->dependency)))
            return server;
    return NULL;
}

static char *find_served_folder(const char *command)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FILE_SERVERS); i++) {
        g_autoptr(GRegex) regex = compile(FILE_SERVERS[i].pattern);
        g_autoptr(GMatchInfo) match = NULL;

        if (g_regex_match(regex, command, 0, &match))
            return g_match_info_get_match_count(match) > 1 ? g_match_info_fetch(match, 1)
                                                           : g_strdup(FILE_SERVERS[i].folder);
    }
    return NULL;
}

/* `server` may be NULL. */
static char *choose_build(const Manifest *manifest, const Project *project, const Server *server)
{
    const char *check = manifest->build_command;
    bool has_script = script_of(project, "build");

    if (server && server->program) {
        g_autofree char *bare = g_strdup_printf("node_modules/.bin/%s build", server->program);
        g_autofree char *build = g_strdup_printf(INSTALL "rm -rf %s\nNEXT_TELEMETRY_DISABLED=1 %s",
                                                 server->output, has_script ? "pnpm run build" : bare);

        return detect_adapt_node_command(project, build);
    }
    if (*check && !str_equal(check, MANIFEST_DEFAULT_BUILD))
        return g_strdup(check);
    return has_script ? detect_adapt_node_command(project, INSTALL "pnpm run build") : g_strdup("");
}

/* The nearest to a production command that the project itself has. */
static char *choose_command(const Manifest *manifest, const Project *project)
{
    char *command = NULL;

    if (matches(RUN "dev\\b", manifest->web->command) && script_of(project, "start") &&
        !find_server(project, "npm start"))
        return detect_adapt_node_command(project, INSTALL "exec npm start");

    str_set(&command, manifest->web->command);
    rewrite(&command, " --(reload|watch)(?=\\s|$)", "");
    rewrite(&command, FLASK_RUN, FLASK_UNDER_UVICORN);
    return command;
}

bool release_plan(Manifest *manifest, const Project *project, GError **error)
{
    ManifestRelease *release = &manifest->release;
    g_autofree char *folder = find_served_folder(manifest->web->command);
    g_autofree char *command = choose_command(manifest, project);
    const Server *server = find_server(project, command);

    if (!release->build)
        release->build = folder ? g_strdup("") : choose_build(manifest, project, server);
    if (release->command || release->folder)
        return true;

    if (folder) {
        release->folder = g_steal_pointer(&folder);
    } else if (server && server->program) {
        release->command = g_strdup(server->command);
        release->folder = server->command ? NULL : g_strdup(server->output);
    } else if (server || matches(RUN "dev\\b", command)) {
        return FAIL(error, ERROR_INVALID,
                    "web.command runs a development server; set release.command or release.static in %s. %s",
                    MANIFEST_FILE, server ? server->advice : NO_START_SCRIPT);
    } else {
        /* A release is built once, not at each start. */
        if (matches(RUN "build$", release->build))
            rewrite(&command, "^" RUN "build && ", "");
        release->command = g_steal_pointer(&command);
    }
    return true;
}
