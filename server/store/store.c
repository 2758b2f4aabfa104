/* SQLite runs in WAL mode with synchronous=NORMAL, so a commit is one write(). What would make it wait for
 * the disk runs on a thread instead: flushing the log, and copying the log into the database. */
#include "store/sql.h"

#include "lib/log.h"
#include "lib/work.h"

#include <fcntl.h>

#define CHECKPOINT_PAGES 1000
/* If writes never pause, the thread never catches up and the log never restarts. */
#define FORCED_CHECKPOINT_PAGES 16000

static char *database_path;
static int log_fd = -1;
static bool unflushed;
static bool flushing;
static bool checkpointing;
static Waiters resting;
static Waiters this_flush;
static Waiters next_flush;

static bool run_checkpoint(void *job, GError **error)
{
    sqlite3 *connection = NULL;
    int result = sqlite3_open_v2(database_path, &connection, SQLITE_OPEN_READWRITE, NULL);

    if (result == SQLITE_OK)
        result = sqlite3_exec(connection, "PRAGMA wal_checkpoint(PASSIVE)", NULL, NULL, NULL);
    sqlite3_close(connection);
    return result == SQLITE_OK || FAIL(error, ERROR_INTERNAL, "%s", sqlite3_errstr(result));
}

static void on_checkpointed(void *data, const GError *error)
{
    checkpointing = false;
    if (error)
        log_warn("database checkpoint failed", "error", error->message);
    waiters_finish(&resting, NULL);
}

Call *store_rest(DoneFn *done, void *data)
{
    return checkpointing ? waiters_add(&resting, done, data) : call_later(NULL, done, data);
}

static int on_commit(void *data, sqlite3 *connection, const char *name, int log_pages)
{
    unflushed = true;
    if (checkpointing || log_pages < CHECKPOINT_PAGES)
        return SQLITE_OK;
    if (log_pages >= FORCED_CHECKPOINT_PAGES) {
        sqlite3_wal_checkpoint(connection, name);
    } else {
        checkpointing = true;
        work_start(WORK_SYNC, run_checkpoint, NULL, NULL, on_checkpointed, NULL);
    }
    return SQLITE_OK;
}

static bool run_flush(void *job, GError **error)
{
    return fdatasync(log_fd) == 0 || FAIL_ERRNO(error, "flush the database");
}

static void flush(void);

static void on_flushed(void *data, const GError *error)
{
    Waiters served = {0};

    waiters_move(&served, &this_flush);
    flushing = false;
    unflushed |= error != NULL;
    if (waiters_count(&next_flush))
        flush();
    waiters_finish(&served, error);
}

static void flush(void)
{
    waiters_move(&this_flush, &next_flush);
    flushing = true;
    unflushed = false;
    work_start(WORK_SYNC, run_flush, NULL, NULL, on_flushed, NULL);
}

Call *store_sync(DoneFn *done, void *data)
{
    if (!unflushed)
        return flushing ? waiters_add(&this_flush, done, data) : call_later(NULL, done, data);

    Call *call = waiters_add(&next_flush, done, data);
    if (!flushing)
        flush();
    return call;
}

static bool open_and_migrate(const char *path, GError **error)
{
    g_autofree char *log_path = g_strconcat(path, "-wal", NULL);

    if (sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL) != SQLITE_OK)
        return FAIL(error, ERROR_INTERNAL, "%s", sqlite3_errmsg(database));
    if (!sql_script(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON;"
            "PRAGMA cache_size = -256; PRAGMA journal_size_limit = 8388608; PRAGMA temp_store = MEMORY",
            error) ||
        !store_migrate(error) || !sql_script("PRAGMA synchronous = NORMAL", error))
        return false;
    sqlite3_wal_hook(database, on_commit, NULL);

    /* SQLite holds no lock on the log, so closing this descriptor releases none. */
    log_fd = open(log_path, O_RDONLY | O_CLOEXEC);
    return log_fd >= 0 || FAIL_ERRNO(error, "open its log");
}

bool store_open(const char *path, GError **error)
{
    str_set(&database_path, path);
    if (open_and_migrate(path, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    store_close();
    return false;
}

void store_close(void)
{
    sql_forget_statements();
    g_clear_pointer(&database, sqlite3_close);
    fd_clear(&log_fd);
}

bool store_ping(GError **error)
{
    return sql_run(error, "SELECT 1 FROM tenants LIMIT 1");
}
