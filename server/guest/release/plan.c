#include "guest/release/plan.h"

#define INSTALL "[ -d node_modules ] || pnpm install\n"
#define NEXT "NEXT_TELEMETRY_DISABLED=1 exec node node_modules/next/dist/bin/next "

/* Development servers, and what takes their place. */
static const struct {
    const char *pattern;
    const char *build;
    const char *command;
    const char *folder;
} SERVERS[] = {
    {"\\bnext dev\\b", INSTALL "rm -rf .next\n" NEXT "build", NEXT "start", NULL},
    {"\\bvite(\\.js)?(\\s|$)(?!build|preview)|\\bastro dev\\b", INSTALL "pnpm build", NULL, "dist"},
    {"^exec python3 serve\\.py$", "", NULL, "public"},
};

static bool matches(const char *pattern, const char *command)
{
    return command && g_regex_match_simple(pattern, command, G_REGEX_RAW, 0);
}

static void fill(char **field, const char *value)
{
    if (!*field)
        *field = g_strdup(value);
}

void release_plan(Manifest *manifest, const cJSON *package)
{
    ManifestRelease *release = &manifest->release;
    const cJSON *scripts = json_item(package, "scripts");
    const char *web = manifest->web->command;
    bool by_script = matches("\\b(pnpm|npm|yarn|bun)( run)? dev\\b", web);
    bool chosen = release->command || release->folder;

    for (size_t i = 0; i < G_N_ELEMENTS(SERVERS); i++) {
        if (!matches(SERVERS[i].pattern, by_script ? json_string(scripts, "dev") : web))
            continue;
        fill(&release->build, SERVERS[i].build);
        if (!chosen) {
            release->command = g_strdup(SERVERS[i].command);
            release->folder = g_strdup(SERVERS[i].folder);
        }
        return;
    }

    bool built_in = str_equal(manifest->build_command, MANIFEST_DEFAULT_BUILD);
    fill(&release->build, built_in && !json_item(scripts, "build") ? "" : manifest->build_command);
    if (chosen)
        return;

    g_autoptr(GRegex) reload = g_regex_new(" --(reload|watch)(?=\\s|$)", G_REGEX_RAW, 0, NULL);
    if (!by_script)
        release->command = g_regex_replace_literal(reload, web, -1, 0, "", 0, NULL);
    else if (json_item(scripts, "start"))
        release->command = g_strdup(INSTALL "exec npm start");
}
