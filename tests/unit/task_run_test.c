/* Queueing tasks, and copying the journal of a guest that misbehaves. The guest is a listener on a loopback
 * address. */
#include "core/events.h"
#include "core/task_run.h"
#include "core/tasks.h"
#include "lib/net.h"
#include "lib/stream.h"
#include "lib/task_limits.h"
#include "lib/wire.h"
#include "store/sql.h"
#include "store/tasks.h"

#include "scratch.h"

#define SANDBOX "SANDBOX"
#define DONE "\"type\":\"done\",\"data\":{\"status\":\"succeeded\"}}\n"
#define TEXT "\"type\":\"text\",\"data\":{\"text\":\"a\"}}\n"

static Listener *listener;
static GPtrArray *connections;
static const char *const *replies; /* journals, one for each time that it is asked; NULL keeps it waiting */
static GString *asked;
static GString *feed;

static void on_request(void *data, const char *bytes, size_t length)
{
    Stream *stream = connections->pdata[GPOINTER_TO_UINT(data)];
    g_autofree char *request = g_strndup(bytes, length);
    const char *from = strstr(request, "journal?from=");
    const char *body = from ? *replies : "";

    if (!strstr(request, " HTTP/1.1\r\n") || !body)
        return;
    if (from) {
        g_string_append_len(asked, from + strlen("journal?from="), 2);
        replies++;
    }

    g_autofree char *reply = g_strconcat("HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", body, NULL);
    stream_write(stream, reply, strlen(reply));
    stream_shutdown(stream);
}

static void on_end(void *data, const GError *error)
{
}

static void on_accept(void *data, int fd, const Address *peer)
{
    static const StreamHandler HANDLER = {.on_read = on_request, .on_end = on_end};

    g_ptr_array_add(connections, stream_new(fd, &HANDLER, GUINT_TO_POINTER(connections->len)));
}

static void on_event(const char *tenant, const cJSON *event)
{
    g_string_append_printf(feed, "%s ", json_string(event, "type"));
}

static int set_up(void **state)
{
    g_autofree char *ip = g_strdup_printf("127.6.%d.%d", getpid() >> 8 & 255, getpid() & 255);
    SandboxRecord record = {.id = g_strdup(SANDBOX),
                            .tenant = g_strdup("t"),
                            .state = SANDBOX_RUNNING,
                            .nonce = g_strdup("n"),
                            .address = g_strdup(ip),
                            .image = g_strdup(""),
                            .template = g_strdup(""),
                            .ports = cJSON_CreateArray(),
                            .memory_high = g_strdup("")};
    Address address;

    assert_int_equal(scratch_enter(state), 0);
    assert_true(store_open("test.db", NULL) && SANDBOX_MODULE.start(NULL) && queue_check(NULL));
    assert_true(sql_script("PRAGMA foreign_keys = OFF; INSERT INTO threads (id, tenant_id, sandbox_id, agent,"
                           " permissions, implicit, created_at) VALUES ('H', 't', '" SANDBOX
                           "', 'a', '', 0, 1)",
                           NULL));
    assert_non_null(sandbox_put(&record, NULL));
    assert_true(address_from_ip(ip, GUEST_PORT, &address));
    listener = listener_new(&address, 0, on_accept, NULL, NULL);
    connections = g_ptr_array_new_with_free_func((GDestroyNotify)stream_free);
    asked = g_string_new(NULL);
    feed = g_string_new(NULL);
    events_observe(on_event);
    return !listener;
}

static int tear_down(void **state)
{
    listener_free(listener);
    g_ptr_array_unref(connections);
    store_close();
    return scratch_leave(state);
}

/* A task as a restart finds it: the guest's event 0 is stored. */
static Run *reattach(const char *const *journals)
{
    g_autoptr(cJSON) task =
        cJSON_Parse("{\"tenant_id\":\"t\",\"sandbox_id\":\"" SANDBOX "\","
                    "\"thread_id\":\"H\",\"prompt\":\"p\",\"options\":{\"timeout_s\":9}}");
    Id id = id_new();

    json_add_string(task, "id", id.text);
    assert_true(store_add_task(task, NULL, NULL));

    cJSON *row = task_find(sandbox_lookup(SANDBOX), id.text, NULL);
    assert_true(store_add_task_event(json_int(row, "number"), 0, 0, "status", "{}", NULL));
    Run *run = run_load(row, NULL);
    replies = journals;
    g_string_truncate(asked, 0);
    g_string_truncate(feed, 0);
    run->started_at = now_ms();
    run_reattach(run);
    return run;
}

static void assert_ends(const char *field, const char *expected, int event_count)
{
    while (runs.length > 0)
        ev_run(EV_DEFAULT, EVRUN_ONCE);

    g_autoptr(cJSON) latest = task_list(sandbox_lookup(SANDBOX), NULL, NULL, 1, NULL);
    g_autoptr(cJSON) events = task_events(latest->child, 0, TASK_MAX_EVENTS, NULL);
    assert_contains(json_string(json_item(latest->child, "result"), field) ?: "", expected);
    assert_int_equal(cJSON_GetArraySize(events), event_count);
}

static void a_broken_connection_loses_and_repeats_nothing(void **state)
{
    reattach((const char *[]){"{\"n\":1," TEXT "{\"n\":2,\"ty", "{\"n\":2," TEXT "{\"n\":3," DONE});
    assert_ends("status", "succeeded", 4);
    assert_string_equal(asked->str, "1 2 ");
    assert_string_equal(feed->str, "task.completed ");
}

static void a_malformed_journal_fails_the_task(void **state)
{
    static const char *const JOURNALS[] = {"text\n", "{\"n\":0," TEXT, "{\"n\":2," TEXT,
                                           "{\"n\":1,\"type\":\"text\",\"data\":1}\n"};

    for (size_t i = 0; i < G_N_ELEMENTS(JOURNALS); i++) {
        reattach(JOURNALS + i);
        assert_ends("error_message", "malformed", 2);
        assert_string_equal(feed->str, "task.failed ");
    }
}

static void an_oversized_journal_fails_the_task(void **state)
{
    g_autofree char *endless = g_strnfill(TASK_MAX_EVENT_BYTES + 1, ' ');
    g_autoptr(GString) many = g_string_new(NULL);

    reattach((const char *[]){endless});
    assert_ends("error_message", "too large", 2);

    for (size_t n = 1; many->len <= TASK_MAX_JOURNAL_BYTES; n++)
        g_string_append_printf(many, "%.*s{\"n\":%zu," TEXT, (int)MIB, endless, n);
    reattach((const char *[]){many->str});
    assert_ends("error_message", "too many", TASK_MAX_JOURNAL_BYTES / MIB + 1);
}

static void decisions_are_announced_up_to_a_bound(void **state)
{
    g_autoptr(GString) journal = g_string_new(NULL);

    for (int n = 1; n <= 1100; n++)
        g_string_append_printf(journal, "{\"n\":%d,\"type\":\"decision\",\"data\":{\"id\":\"D\"}}\n", n);
    g_string_append(journal, "{\"n\":1101," DONE);
    reattach((const char *[]){journal->str});
    assert_ends("status", "succeeded", 1102);
    assert_int_equal(g_string_replace(feed, "decision.needed ", "", 0), 1000);
}

static void a_stop_that_the_guest_ignored_does_not_mask_the_next(void **state)
{
    Run *run = reattach((const char *[]){NULL});

    for (int i = 0; i < 10; i++)
        ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    for (int round = 0; round < 2; round++) {
        run_stop(run, "rate_limited");
        assert_non_null(run->stopping);
        while (run->stopping)
            ev_run(EV_DEFAULT, EVRUN_ONCE);
    }
    run_fail(run, "cancelled", NULL, NULL);
    assert_ends("status", "cancelled", 2);
}

static void a_store_that_refuses_an_event_is_waited_out(void **state)
{
    const char *whole = "{\"n\":1," TEXT "{\"n\":2," DONE;

    reattach((const char *[]){whole, whole, whole});
    assert_true(sql_script("PRAGMA query_only = ON", NULL));
    while (asked->len < strlen("1 1 "))
        ev_run(EV_DEFAULT, EVRUN_ONCE);
    assert_true(sql_script("PRAGMA query_only = OFF", NULL));
    assert_ends("status", "succeeded", 3);
}

static bool host_with_room_for_two(HostMemory *memory, GError **error)
{
    *memory = (HostMemory){.total_mb = 2000, .available_mb = 1900};
    return true;
}

static Run *enqueue(const char *tenant, int64_t waited_ms)
{
    cJSON *row = cJSON_CreateObject();

    json_add_int(row, "number", 1000 + runs.length);
    json_add_string(row, "id", id_new().text);
    json_add_string(row, "thread_id", id_new().text);
    json_add_string(row, "tenant_id", tenant);
    json_add_string(row, "sandbox_id", SANDBOX);
    json_add_string(row, "agent", "a");
    json_add_int(row, "created_at", now_ms() - waited_ms);

    Run *run = run_load(row, NULL);
    queue_advance();
    return run;
}

static void endless_tasks_do_not_shut_another_tenant_out(void **state)
{
    static const Runtime HOST = {.host_memory = host_with_room_for_two};
    const int64_t hour_ms = 3600000;

    runtime = &HOST;
    sandbox_lookup(SANDBOX)->guest_current = true;
    queue_forget_agents(NULL, NULL);
    assert_int_equal(enqueue("greedy", 0)->state, RUN_WAKING);
    assert_int_equal(enqueue("greedy", 0)->state, RUN_WAKING);
    assert_int_equal(enqueue("greedy", hour_ms)->state, RUN_QUEUED);

    Run *fresh = enqueue("other", 0);
    assert_int_equal(fresh->state, RUN_QUEUED);
    json_set(fresh->row, "created_at", cJSON_CreateNumber((double)(now_ms() - hour_ms)));
    assert_int_equal(enqueue("third", hour_ms)->state, RUN_QUEUED);
    assert_int_equal(fresh->state, RUN_WAKING);
    while (runs.length > 0)
        run_fail(runs.head->data, "cancelled", NULL, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_broken_connection_loses_and_repeats_nothing),
        cmocka_unit_test(a_malformed_journal_fails_the_task),
        cmocka_unit_test(an_oversized_journal_fails_the_task),
        cmocka_unit_test(decisions_are_announced_up_to_a_bound),
        cmocka_unit_test(a_stop_that_the_guest_ignored_does_not_mask_the_next),
        cmocka_unit_test(a_store_that_refuses_an_event_is_waited_out),
        cmocka_unit_test(endless_tasks_do_not_shut_another_tenant_out),
    };

    return cmocka_run_group_tests(tests, set_up, tear_down);
}
