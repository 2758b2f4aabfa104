/* The schema's version is the number of migrations applied. A released migration never changes. */
#include "store/sql.h"

#include "accounts.sql.h"
#include "agent_sets.sql.h"
#include "agents.sql.h"
#include "apps.sql.h"
#include "comments.sql.h"
#include "egress.sql.h"
#include "environments.sql.h"
#include "former_environments.sql.h"
#include "git.sql.h"
#include "history.sql.h"
#include "mounts.sql.h"
#include "previews.sql.h"
#include "push.sql.h"
#include "releases.sql.h"
#include "sandboxes.sql.h"
#include "snapshots.sql.h"
#include "verification.sql.h"
#include "webhooks.sql.h"

EMBED(accounts_sql, "server/store/migrations/accounts.sql");
EMBED(egress_sql, "server/store/migrations/egress.sql");
EMBED(previews_sql, "server/store/migrations/previews.sql");
EMBED(sandboxes_sql, "server/store/migrations/sandboxes.sql");
EMBED(agents_sql, "server/store/migrations/agents.sql");
EMBED(apps_sql, "server/store/migrations/apps.sql");
EMBED(verification_sql, "server/store/migrations/verification.sql");
EMBED(git_sql, "server/store/migrations/git.sql");
EMBED(webhooks_sql, "server/store/migrations/webhooks.sql");
EMBED(comments_sql, "server/store/migrations/comments.sql");
EMBED(agent_sets_sql, "server/store/migrations/agent_sets.sql");
EMBED(releases_sql, "server/store/migrations/releases.sql");
EMBED(snapshots_sql, "server/store/migrations/snapshots.sql");
EMBED(mounts_sql, "server/store/migrations/mounts.sql");
EMBED(push_sql, "server/store/migrations/push.sql");
EMBED(environments_sql, "server/store/migrations/environments.sql");
EMBED(setting_tokens_sql, "server/store/migrations/setting_tokens.sql");
EMBED(former_environments_sql, "server/store/migrations/former_environments.sql");
EMBED(history_sql, "server/store/migrations/history.sql");

static const char *const MIGRATIONS[] = {
    sandboxes_sql,    agents_sql, egress_sql,   accounts_sql,     previews_sql,       apps_sql,
    verification_sql, git_sql,    webhooks_sql, comments_sql,     agent_sets_sql,     releases_sql,
    snapshots_sql,    mounts_sql, push_sql,     environments_sql, setting_tokens_sql, former_environments_sql,
    history_sql,
};

bool store_migrate(GError **error)
{
    const int64_t latest = G_N_ELEMENTS(MIGRATIONS);
    g_autoptr(cJSON) row = sql_one(error, "schema version", "PRAGMA user_version");

    if (!row)
        return false;

    int64_t version = json_int(row, "user_version");
    if (version < 0 || version > latest)
        return FAIL(error, ERROR_INVALID,
                    "a newer sandboxd wrote it (schema %d; this release knows up to %d): upgrade, or restore "
                    "a backup",
                    (int)version, (int)latest);
    for (; version < latest; version++) {
        g_autofree char *mark = g_strdup_printf("PRAGMA user_version = %d", (int)version + 1);
        g_autoptr(Txn) txn = txn_begin(error);

        if (!txn || !sql_script(MIGRATIONS[version], error) || !sql_script(mark, error) ||
            !txn_commit(txn, error)) {
            g_prefix_error(error, "migration %d: ", (int)version + 1);
            return false;
        }
    }
    return true;
}
