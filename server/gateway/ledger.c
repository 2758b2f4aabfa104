#include "gateway/ledger.h"

#include "gateway/link.h"
#include "lib/log.h"
#include "lib/wire.h"

#define REPEAT_AFTER_S 2.0
#define SPOOL_INTERVAL_S 30.0
#define MAX_REPORT_ENTRIES 200
/* A sandbox chooses the names, and each would be a row for ever. */
#define MAX_MODELS_PER_TENANT 200
#define MONTH_LENGTH (sizeof "YYYY-MM" - 1)

static struct {
    Id source;
    int64_t last_seq;
    char *spool;
    GHashTable *entries; /* sums that are in no report yet, by what they are of */
    GQueue reports;      /* the first is on its way */
    GHashTable *models;  /* sets of names, by tenant */
    Call *repeat;
    Call *spool_check;
} self;

static char *today(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();

    return g_date_time_format(now, "%F");
}

static void make_report(void)
{
    cJSON *report = link_message("usage");
    cJSON *list = cJSON_AddArrayToObject(report, "entries");
    GHashTableIter iterator;
    void *entry = NULL;

    json_add_string(report, "source", self.source.text);
    json_add_int(report, "seq", ++self.last_seq);
    g_hash_table_iter_init(&iterator, self.entries);
    for (int i = 0; i < MAX_REPORT_ENTRIES && g_hash_table_iter_next(&iterator, NULL, &entry); i++) {
        json_add(list, NULL, entry);
        g_hash_table_iter_remove(&iterator);
    }
    g_queue_push_tail(&self.reports, report);
}

static void on_sending_due(void *data, const GError *error)
{
    self.repeat = NULL;
    if (!self.reports.length && g_hash_table_size(self.entries))
        make_report();
    if (!self.reports.length)
        return;
    link_send(g_queue_peek_head(&self.reports));
    self.repeat = call_after(REPEAT_AFTER_S, on_sending_due, NULL);
}

static void send_now(void)
{
    g_clear_pointer(&self.repeat, call_cancel);
    on_sending_due(NULL, NULL);
}

static const char *bounded_model(const char *tenant, const char *model)
{
    GHashTable *names = g_hash_table_lookup(self.models, tenant);

    if (!names) {
        names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(self.models, (void *)tenant, names);
    }
    if (g_hash_table_size(names) < MAX_MODELS_PER_TENANT)
        g_hash_table_add(names, g_strdup(model));
    return g_hash_table_contains(names, model) ? model : "other";
}

static cJSON *entry_for(const Charge *charge)
{
    const Sandbox *sandbox = charge->sandbox;
    g_autofree char *day = today();
    g_autoptr(cJSON) fresh = cJSON_CreateObject();

    json_add_string(fresh, "tenant", sandbox->tenant);
    json_add_string(fresh, "day", day);
    json_add_string(fresh, "sandbox_id", sandbox->id.text);
    json_add_string(fresh, "task_id", charge->task);
    json_add_string(fresh, "external_user_id", json_string(sandbox->message, "external_user_id"));
    json_add_string(fresh, "model", bounded_model(sandbox->tenant, charge->model));
    json_add_string(fresh, "key_owner", charge->operator_key ? "operator" : "tenant");

    g_autofree char *key = json_print(fresh);
    if (!g_hash_table_contains(self.entries, key))
        g_hash_table_insert(self.entries, g_strdup(key), g_steal_pointer(&fresh));
    return g_hash_table_lookup(self.entries, key);
}

static void increase(cJSON *entry, const char *name, double amount)
{
    json_set(entry, name, cJSON_CreateNumber(json_number(entry, name) + amount));
}

void ledger_add(const Charge *charge)
{
    const Usage *usage = &charge->usage;
    cJSON *entry = entry_for(charge);

    increase(entry, "calls", 1);
    increase(entry, "estimated_calls", usage->estimated);
    increase(entry, "unpriced_calls", !charge->priced);
    increase(entry, "input", (double)usage->input);
    increase(entry, "output", (double)usage->output);
    increase(entry, "reasoning", (double)usage->reasoning);
    increase(entry, "cache_read", (double)usage->cache_read);
    increase(entry, "cache_write", (double)usage->cache_write);
    increase(entry, "tokens", (double)usage_total(usage));
    increase(entry, "cost", charge->cost);
    if (!self.repeat)
        send_now();
}

typedef struct {
    Spend spend;
    const char *field;
    const char *value;
    const char *month; /* "" for any */
} Sum;

static void add_figures(Spend *spend, const cJSON *json)
{
    spend->tokens += json_number(json, "tokens");
    spend->cost += json_number(json, "cost");
}

static void add_entry(void *key, void *entry, void *data)
{
    Sum *sum = data;

    if (str_equal(json_string(entry, sum->field), sum->value) &&
        g_str_has_prefix(json_string(entry, "day") ?: "", sum->month))
        add_figures(&sum->spend, entry);
}

static Spend add_unacknowledged(Sum sum, const cJSON *stored)
{
    cJSON *entry = NULL;

    add_figures(&sum.spend, stored);
    g_hash_table_foreach(self.entries, add_entry, &sum);
    for (GList *link = self.reports.head; link; link = link->next)
        cJSON_ArrayForEach (entry, json_item(link->data, "entries"))
            add_entry(NULL, entry, &sum);
    return sum.spend;
}

Spend ledger_month(const char *tenant)
{
    const cJSON *stored = json_item(table_tenant(tenant), "spent");
    g_autofree char *month = today();

    month[MONTH_LENGTH] = '\0';
    return add_unacknowledged((Sum){.field = "tenant", .value = tenant, .month = month},
                              str_equal(json_string(stored, "month"), month) ? stored : NULL);
}

Spend ledger_task(const cJSON *task)
{
    return add_unacknowledged((Sum){.field = "task_id", .value = json_string(task, "id"), .month = ""},
                              json_item(task, "spent"));
}

static void note_totals(const cJSON *totals)
{
    cJSON *tenant = table_tenant(json_string(totals, "tenant"));
    const Sandbox *sandbox = table_find(json_string(totals, "sandbox_id"));
    cJSON *task = NULL;

    if (tenant)
        json_set(tenant, "spent", json_copy(json_item(totals, "month")));
    cJSON_ArrayForEach (task, json_item(sandbox ? sandbox->message : NULL, "tasks"))
        if (str_equal(json_string(task, "id"), json_string(totals, "task_id")))
            json_set(task, "spent", json_copy(json_item(totals, "task")));
}

/* The new totals and the end of the report come in one message, so nothing is counted twice or not at all. */
void ledger_acknowledge(const cJSON *message)
{
    const cJSON *report = g_queue_peek_head(&self.reports);
    const cJSON *totals = NULL;

    cJSON_ArrayForEach (totals, json_item(message, "totals"))
        note_totals(totals);
    if (report && str_equal(json_string(report, "source"), json_string(message, "source")) &&
        json_int(report, "seq") == json_int(message, "seq")) {
        cJSON_Delete(g_queue_pop_head(&self.reports));
        send_now();
    }
}

static void take_up_file(const char *name)
{
    g_autofree char *path = g_build_filename(self.spool, name, NULL);
    g_autofree char *text = NULL;
    size_t length = 0;

    /* Of two gateways, the one that removes the file has it. */
    if (!id_parse(name, strlen(name), &(Id){0}) || !g_file_get_contents(path, &text, &length, NULL) ||
        unlink(path) != 0)
        return;

    g_autoptr(cJSON) reports = json_parse(text, length, NULL);
    const cJSON *report = NULL;
    cJSON_ArrayForEach (report, reports)
        g_queue_push_tail(&self.reports, json_copy(report));
}

static void on_spool_check_due(void *data, const GError *error)
{
    self.spool_check = NULL;
    ledger_repeat();
}

void ledger_repeat(void)
{
    g_autoptr(GDir) listing = g_dir_open(self.spool, 0, NULL);

    for (const char *name; listing && (name = g_dir_read_name(listing));)
        take_up_file(name);
    if (!self.spool_check)
        self.spool_check = call_after(SPOOL_INTERVAL_S, on_spool_check_due, NULL);
    send_now();
}

void ledger_open(const char *data_dir)
{
    self.source = id_new();
    self.spool = g_build_filename(data_dir, USAGE_SPOOL, NULL);
    self.entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    self.models = g_hash_table_new(NULL, NULL);
}

void ledger_close(void)
{
    g_autoptr(cJSON) reports = cJSON_CreateArray();
    g_autoptr(GError) error = NULL;

    while (self.entries && g_hash_table_size(self.entries))
        make_report();
    if (!self.reports.length)
        return;
    while (self.reports.length)
        json_add(reports, NULL, g_queue_pop_head(&self.reports));

    g_autofree char *path = g_build_filename(self.spool, self.source.text, NULL);
    g_autofree char *text = json_print(reports);
    if (!g_file_set_contents(path, text, -1, &error))
        log_error("usage is lost", "error", error->message);
}
