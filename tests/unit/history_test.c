/* Copying, trimming and erasing a large history, none of which may write much in one turn of the loop. */
#include "core/history.h"
#include "core/policy.h"
#include "core/quota.h"
#include "store/heritage.h"
#include "store/history.h"
#include "store/sql.h"

#include "scratch.h"

#define TENANT OPERATOR_TENANT
#define MOST_ROWS_PER_TURN 100

static Sandbox *source;

static Sandbox *add_sandbox(void)
{
    SandboxRecord record = {.id = g_strdup(id_new().text),
                            .tenant = g_strdup(TENANT),
                            .state = SANDBOX_STOPPED,
                            .nonce = g_strdup(""),
                            .image = g_strdup(""),
                            .template = g_strdup(""),
                            .ports = cJSON_CreateArray(),
                            .memory_high = g_strdup(""),
                            .created_at = now_ms()};

    return sandbox_put(&record, NULL);
}

/* Each has `events` of 64 KiB, and then `done`. */
static void add_tasks(int count, int events)
{
    for (int i = 0; i < count; i++) {
        assert_true(
            sql_run(NULL,
                    "INSERT INTO tasks (id, tenant_id, sandbox_id, thread_id, created_at, finished_at,"
                    " event_bytes, options_json, result_json, prompt)"
                    " SELECT ?, tenant_id, sandbox_id, id, 1, 1, ? << 16, '{}', '{}', 'p' FROM threads WHERE "
                    "id = 'H'",
                    SQL_TEXT(id_new().text), SQL_INT(events)));
        assert_true(sql_run(
            NULL,
            "WITH RECURSIVE counted (n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM counted WHERE n < ?1)"
            " INSERT INTO task_events SELECT (SELECT max(number) FROM tasks), n, n,"
            " iif(n = ?1, 'done', 'text'), iif(n = ?1, '{}', format('%65536d', n)) FROM counted",
            SQL_INT(events)));
    }
}

static int set_up(void **state)
{
    static const Runtime NO_HOST;

    assert_int_equal(scratch_enter(state), 0);
    runtime = &NO_HOST;
    config.data_dir = ".";
    assert_true(store_open("test.db", NULL) && QUOTA_MODULE.check(NULL) && TENANT_MODULE.start(NULL) &&
                SANDBOX_MODULE.start(NULL));
    source = add_sandbox();
    return !sql_run(
        NULL,
        "INSERT INTO threads (id, tenant_id, sandbox_id, agent, permissions, implicit, created_at)"
        " VALUES ('H', '" TENANT "', ?, 'a', '', 0, 1)",
        SQL_TEXT(source->record.id));
}

static int tear_down(void **state)
{
    store_close();
    return scratch_leave(state);
}

static void run_in_small_turns(const Sandbox *sandbox)
{
    while (transition_busy(sandbox)) {
        int before = sqlite3_total_changes(database);

        ev_run(EV_DEFAULT, EVRUN_ONCE);
        assert_in_range(sqlite3_total_changes(database) - before, 0, MOST_ROWS_PER_TURN);
    }
}

static void assert_history(const Sandbox *sandbox, const char *expected)
{
    g_autoptr(cJSON) row =
        sql_one(NULL, "row",
                "SELECT format('%d tasks, %d texts, %d notices', total(type = 'done'),"
                " total(type = 'text' AND n = trim(data)), total(type = 'notice')) AS summary,"
                " (SELECT total(stored_bytes) FROM tasks) AS bytes"
                " FROM tasks JOIN task_events ON task = number WHERE sandbox_id = ?",
                SQL_TEXT(sandbox->record.id));

    assert_string_equal(json_string(row, "summary"), expected);
    assert_int_equal(store_history_bytes(TENANT, NULL), json_int(row, "bytes"));
}

static void the_oldest_tasks_lose_their_events_and_say_so(void **state)
{
    add_tasks(5, 250);
    history_trim(source);
    run_in_small_turns(source);
    assert_history(source, "5 tasks, 1000 texts, 1 notices");
}

static void a_fork_gets_all_and_its_delete_leaves_none(void **state)
{
    const Plan create = {.steps = (StepFn *const[]){step_copy_history, NULL}};
    const Plan delete = {.steps = (StepFn *const[]){step_erase_history, NULL}};
    Sandbox *fork = add_sandbox();

    g_strlcpy(fork->copy_of.text, source->record.id, sizeof fork->copy_of.text);
    fork->copy_has_history = true;
    assert_true(store_copy_threads(TENANT, source->record.id, fork->record.id, NULL));
    transition_start(fork, &create, NULL, NULL, NULL);
    run_in_small_turns(fork);
    assert_history(fork, "5 tasks, 1000 texts, 1 notices");

    transition_start(fork, &delete, NULL, NULL, NULL);
    run_in_small_turns(fork);
    assert_history(fork, "0 tasks, 0 texts, 0 notices");
    assert_history(source, "5 tasks, 1000 texts, 1 notices");
}

static void tasks_beyond_a_thousand_go(void **state)
{
    add_tasks(997, 0);
    history_trim(source);
    run_in_small_turns(source);
    assert_history(source, "1000 tasks, 750 texts, 0 notices");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_oldest_tasks_lose_their_events_and_say_so),
        cmocka_unit_test(a_fork_gets_all_and_its_delete_leaves_none),
        cmocka_unit_test(tasks_beyond_a_thousand_go),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
