#include "store/sandboxes.h"

#include "store/sql.h"

typedef enum {
    TEXT,
    JSON,
    INTEGER,
    REAL,
    BOOLEAN,
    STATE
} ColumnType;

typedef struct {
    const char *name; /* a JSON column's has _json added */
    ColumnType type;
    size_t offset;
} Column;

#define COLUMN(field, type)                                                                                  \
    {                                                                                                        \
#field, type, offsetof(SandboxRecord, field)                                                         \
    }
#define FIELD(type, record, column) G_STRUCT_MEMBER(type, record, (column)->offset)

static const Column COLUMNS[] = {
    COLUMN(id, TEXT),
    {"tenant_id", TEXT, offsetof(SandboxRecord, tenant)},
    COLUMN(state, STATE),
    COLUMN(keep_workspace, BOOLEAN),
    COLUMN(nonce, TEXT),
    COLUMN(address, TEXT),
    COLUMN(image, TEXT),
    COLUMN(environment, JSON),
    COLUMN(former_environment, JSON),
    COLUMN(template, TEXT),
    COLUMN(ports, JSON),
    COLUMN(web_port, INTEGER),
    COLUMN(expose_web_port, BOOLEAN),
    COLUMN(private, BOOLEAN),
    COLUMN(always_on, BOOLEAN),
    COLUMN(sealed_env, TEXT),
    COLUMN(cpus, REAL),
    COLUMN(memory_mb, INTEGER),
    COLUMN(disk_mb, INTEGER),
    COLUMN(egress, INTEGER),
    COLUMN(egress_allow, JSON),
    COLUMN(memory_high, TEXT),
    COLUMN(external_user_id, TEXT),
    COLUMN(external_project_id, TEXT),
    COLUMN(external_workspace_id, TEXT),
    COLUMN(app_id, TEXT),
    COLUMN(is_release, BOOLEAN),
    COLUMN(repositories, JSON),
    COLUMN(forked_from, TEXT),
    COLUMN(replaces, TEXT),
    COLUMN(mounts, JSON),
    COLUMN(idempotency_key, TEXT),
    COLUMN(request_hash, TEXT),
    COLUMN(error_message, TEXT),
    COLUMN(created_at, INTEGER),
    COLUMN(updated_at, INTEGER),
    COLUMN(last_active_at, INTEGER),
    COLUMN(stopped_at, INTEGER),
    COLUMN(keepalive_until, INTEGER),
};
static const Column *const COLUMNS_END = COLUMNS + G_N_ELEMENTS(COLUMNS);

const char *const SANDBOX_STATES[] = {"creating", "running",  "paused", "stopped",
                                      "deleting", "retained", NULL};

void sandbox_record_clear(SandboxRecord *record)
{
    for (const Column *column = COLUMNS; column < COLUMNS_END; column++) {
        if (column->type == TEXT)
            g_free(FIELD(char *, record, column));
        else if (column->type == JSON)
            cJSON_Delete(FIELD(cJSON *, record, column));
    }
    *record = (SandboxRecord){0};
}

SandboxRecord sandbox_record_copy(const SandboxRecord *record)
{
    SandboxRecord copy = *record;

    for (const Column *column = COLUMNS; column < COLUMNS_END; column++) {
        if (column->type == TEXT)
            FIELD(char *, &copy, column) = g_strdup(FIELD(char *, record, column));
        else if (column->type == JSON)
            FIELD(cJSON *, &copy, column) = json_copy(FIELD(cJSON *, record, column));
    }
    return copy;
}

SandboxRecord sandbox_record_steal(SandboxRecord *record)
{
    SandboxRecord stolen = *record;

    *record = (SandboxRecord){0};
    return stolen;
}

static SqlArg column_value(const SandboxRecord *record, const Column *column)
{
    switch (column->type) {
    case TEXT:
        return SQL_TEXT(FIELD(char *, record, column));
    case JSON:
        return SQL_JSON(FIELD(cJSON *, record, column));
    case INTEGER:
        return SQL_INT(FIELD(int64_t, record, column));
    case REAL:
        return SQL_REAL(FIELD(double, record, column));
    case BOOLEAN:
        return SQL_INT(FIELD(bool, record, column));
    default:
        return SQL_TEXT(SANDBOX_STATES[record->state]);
    }
}

static void column_read(SandboxRecord *record, const Column *column, const cJSON *row)
{
    switch (column->type) {
    case TEXT:
        FIELD(char *, record, column) = g_strdup(json_string(row, column->name));
        break;
    case JSON:
        FIELD(cJSON *, record, column) = json_copy(json_item(row, column->name));
        break;
    case INTEGER:
        FIELD(int64_t, record, column) = json_int(row, column->name);
        break;
    case REAL:
        FIELD(double, record, column) = json_number(row, column->name);
        break;
    case BOOLEAN:
        FIELD(bool, record, column) = json_int(row, column->name) != 0;
        break;
    default:
        record->state = (SandboxState)str_index(SANDBOX_STATES, json_string(row, column->name));
    }
}

cJSON *sandbox_record_to_json(const SandboxRecord *record)
{
    cJSON *row = cJSON_CreateObject();

    for (const Column *column = COLUMNS; column < COLUMNS_END; column++) {
        SqlArg value = column_value(record, column);

        if (value.type == SQL_ARG_TEXT)
            json_add_string(row, column->name, value.text);
        else if (value.type == SQL_ARG_JSON)
            json_add(row, column->name, json_copy(value.json));
        else if (value.type == SQL_ARG_INT)
            json_add_int(row, column->name, value.integer);
        else
            json_add_number(row, column->name, value.real);
    }
    return row;
}

SandboxRecord sandbox_record_from_json(const cJSON *row)
{
    SandboxRecord record = {0};

    for (const Column *column = COLUMNS; column < COLUMNS_END; column++)
        column_read(&record, column, row);
    return record;
}

static char *upsert_statement(void)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(GString) values = g_string_new(NULL);

    for (const Column *column = COLUMNS; column < COLUMNS_END; column++) {
        g_string_append_printf(names, ",%s%s", column->name, column->type == JSON ? "_json" : "");
        g_string_append_printf(values, ",?%td", column - COLUMNS + 1);
    }
    /* The update leaves the id alone, so that SQLite need not check the rows that refer to it. */
    return g_strdup_printf(
        "INSERT INTO sandboxes (%s) VALUES (%s) ON CONFLICT (id) DO UPDATE SET (%s) = (%s)", names->str + 1,
        values->str + 1, strchr(names->str + 1, ',') + 1, strchr(values->str + 1, ',') + 1);
}

bool store_save_sandbox(const SandboxRecord *record, GError **error)
{
    static char *upsert;
    SqlArg arguments[G_N_ELEMENTS(COLUMNS) + 1] = {0};

    if (!upsert)
        upsert = upsert_statement();
    for (size_t i = 0; i < G_N_ELEMENTS(COLUMNS); i++)
        arguments[i] = column_value(record, &COLUMNS[i]);
    return sql_execute(upsert, arguments, NULL, error);
}

bool store_delete_sandbox(const char *id, GError **error)
{
    return sql_run(error, "DELETE FROM sandboxes WHERE id = ?", SQL_TEXT(id));
}

bool store_check_id_unused(const char *tenant, const char *id, GError **error)
{
    g_autoptr(cJSON) rows = sql_all(error, "SELECT id FROM used_ids WHERE id = ? AND tenant_id != ?",
                                    SQL_TEXT(id), SQL_TEXT(tenant));

    return rows && (!rows->child || FAIL(error, ERROR_CONFLICT, "the id %s is in use", id));
}

bool store_load_sandboxes(void (*on_record)(SandboxRecord *record), GError **error)
{
    /* In pages, since the heap would not shrink again after holding every row at once. */
    for (g_autofree char *after = g_strdup("");;) {
        g_autoptr(cJSON) rows =
            sql_all(error, "SELECT * FROM sandboxes WHERE id > ? ORDER BY id LIMIT 50", SQL_TEXT(after));
        const cJSON *row = NULL;

        if (!rows || !rows->child)
            return rows != NULL;
        cJSON_ArrayForEach (row, rows) {
            g_auto(SandboxRecord) record = sandbox_record_from_json(row);

            str_set(&after, record.id);
            on_record(&record);
        }
    }
}

/* One statement for each leading condition, so that each has its index. */
#define FIND(condition)                                                                                      \
    "SELECT id FROM sandboxes WHERE tenant_id = ?1 AND " condition                                           \
    " AND (?2 IS NULL OR external_user_id = ?2) AND NOT (?9 AND app_id IS NOT NULL)"                         \
    " AND (?3 IS NULL OR external_project_id = ?3) AND (?5 OR state NOT IN ('deleting', 'retained'))"        \
    " AND (created_at, id) < (?6, ?7) ORDER BY created_at DESC, id DESC LIMIT ?8"

cJSON *store_find_sandboxes(const char *tenant, const SandboxFilter *filter, GError **error)
{
    const char *sql = filter->idempotency_key       ? FIND("idempotency_key = ?4")
                      : filter->app_id              ? FIND("app_id = ?4")
                      : filter->external_project_id ? FIND("external_project_id = ?3")
                      : filter->external_user_id    ? FIND("external_user_id = ?2")
                                                    : FIND("true");

    return sql_all(error, sql, SQL_TEXT(tenant), SQL_TEXT(filter->external_user_id),
                   SQL_TEXT(filter->external_project_id), SQL_TEXT(filter->idempotency_key ?: filter->app_id),
                   SQL_INT(filter->with_deleted),
                   SQL_INT(filter->before_id ? filter->before_created_at : INT64_MAX),
                   SQL_TEXT(filter->before_id ? filter->before_id : ""),
                   SQL_INT(filter->limit ? filter->limit : -1), SQL_INT(filter->without_app));
}
