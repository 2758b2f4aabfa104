#include "guest/agent/skills.h"

#include "fetch_skill.sh.h"
#include "guest/agent/agent_process.h"
#include "guest/config.h"
#include "guest/run.h"

/* For all of a task's fetches together. */
#define FETCH_TIMEOUT_S 60

EMBED(FETCH_SKILL_SCRIPT, "server/guest/agent/fetch_skill.sh");

/* Claude Code reads the first, Codex the second, and OpenCode both. */
static const char *const PLACES[] = {".claude/skills", ".agents/skills"};

typedef struct {
    Call call;
    const cJSON *skills;
    const cJSON *current;
    Journal *journal;
    Call *pending;
    DoneFn *done;
    void *data;
    ev_tstamp deadline;
} Delivery;

static char *versions_dir(void)
{
    return g_build_filename(config_state_dir(), "skills", NULL);
}

static char *folder_of(const cJSON *skill)
{
    g_autofree char *versions = versions_dir();
    g_autofree char *text = json_print(skill);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    return g_strdup_printf("%s/%.16s-%s", versions, hash, skill->string);
}

static bool is_complete(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "SKILL.md", NULL);

    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static void on_removed(void *data, const RunResult *result, const GError *error)
{
}

static void unlink_stale(const char *place, const cJSON *skills)
{
    g_autofree char *versions = versions_dir();
    g_autoptr(GDir) dir = g_dir_open(place, 0, NULL);

    for (const char *name = NULL; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *link = g_build_filename(place, name, NULL);
        g_autofree char *target = g_file_read_link(link, NULL);
        g_autofree char *parent = target ? g_path_get_dirname(target) : NULL;
        g_autofree char *wanted = json_item(skills, name) ? folder_of(json_item(skills, name)) : NULL;

        if (str_equal(parent, versions) && !str_equal(target, wanted) && unlink(link) == 0)
            run_start(&(RunSpec){.child.argv = (const char *[]){"rm", "-rf", target, NULL}}, on_removed,
                      NULL);
    }
}

static void tell_missing(Journal *journal, const cJSON *skill, const char *why)
{
    g_autofree char *text = g_strdup_printf("The skill '%s' is left out: %s", skill->string, why);

    journal_add_notice(journal, g_strstrip(text));
}

static void link_all(const Delivery *delivery, const char *relative_place)
{
    g_autofree char *place = g_build_filename(config_home(), relative_place, NULL);
    const cJSON *skill = NULL;

    unlink_stale(place, delivery->skills);
    g_mkdir_with_parents(place, 0755);
    cJSON_ArrayForEach (skill, delivery->skills) {
        g_autofree char *folder = folder_of(skill);
        g_autofree char *link = g_build_filename(place, skill->string, NULL);

        if (is_complete(folder) && symlink(folder, link) < 0 && errno != EEXIST)
            tell_missing(delivery->journal, skill, g_strerror(errno));
    }
}

/* SKILL.md comes last, as it marks the folder as complete. */
static bool write_skill(const cJSON *skill, const char *folder, GError **error)
{
    g_autoptr(cJSON) files = json_copy(json_item(skill, "files")) ?: cJSON_CreateObject();

    json_add_string(files, "SKILL.md", json_string(skill, "content"));
    return agent_write_files(folder, files, true, error);
}

static void advance(void *data, const GError *unused);

static void on_fetched(void *data, const RunResult *run, const GError *error)
{
    Delivery *delivery = data;

    if (error || run->timed_out || run->exit.code != 0)
        tell_missing(delivery->journal, delivery->current,
                     error            ? error->message
                     : run->timed_out ? "git took too long"
                                      : run->err->str);
    delivery->current = delivery->current->next;
    advance(delivery, NULL);
}

static Call *fetch(Delivery *delivery, const cJSON *git, const char *folder)
{
    const char *argv[] = {"sh",
                          "-c",
                          FETCH_SKILL_SCRIPT,
                          "fetch",
                          folder,
                          json_string(git, "url"),
                          json_string(git, "ref") ?: "HEAD",
                          json_string(git, "path") ?: "",
                          NULL};

    return run_start(&(RunSpec){.child.argv = argv,
                                .timeout_s = MAX(delivery->deadline - ev_now(EV_DEFAULT), 0.01),
                                .max_output_bytes = KIB},
                     on_fetched, delivery);
}

static void advance(void *data, const GError *unused)
{
    Delivery *delivery = data;

    for (; delivery->current; delivery->current = delivery->current->next) {
        const cJSON *git = json_item(delivery->current, "git");
        g_autofree char *folder = folder_of(delivery->current);
        g_autoptr(GError) error = NULL;

        if (is_complete(folder))
            continue;
        if (git) {
            delivery->pending = fetch(delivery, git, folder);
            return;
        }
        if (!write_skill(delivery->current, folder, &error))
            tell_missing(delivery->journal, delivery->current, error->message);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(PLACES); i++)
        link_all(delivery, PLACES[i]);
    delivery->done(delivery->data, NULL);
    g_free(delivery);
}

static void cancel_delivery(Call *call)
{
    call_cancel(((Delivery *)call)->pending);
    g_free(call);
}

Call *skills_deliver(const cJSON *skills, Journal *journal, DoneFn *done, void *data)
{
    Delivery *delivery = g_new(Delivery, 1);

    *delivery = (Delivery){{cancel_delivery},
                           skills,
                           skills ? skills->child : NULL,
                           journal,
                           call_later(NULL, advance, delivery),
                           done,
                           data,
                           ev_now(EV_DEFAULT) + FETCH_TIMEOUT_S};
    return &delivery->call;
}
