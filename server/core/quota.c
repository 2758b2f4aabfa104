#include "core/quota.h"

#include "core/idle.h"
#include "core/policy.h"
#include "core/pressure.h"
#include "core/spec.h"
#include "core/transition.h"
#include "store/history.h"
#include "store/releases.h"
#include "store/snapshots.h"

#include <math.h>
#include <sys/statvfs.h>

#define MAX_CAP 1e9
#define TENANT_DISK_MB 40960
#define TENANT_HISTORY_MB 2048
#define SANDBOX_DISK_MB 2048
#define SANDBOX_MEMORY_MB 2048

typedef enum {
    USE_SANDBOXES,
    USE_ALWAYS_ON,
    USE_DISK_MB,
    USE_AWAKE,
    USE_MEMORY_MB,
    USE_SNAPSHOTS,
    USE_HISTORY_MB,
    USE_KINDS,
} UseKind;

typedef struct {
    double of[USE_KINDS];
} Use;

/* Without "max_", each names the amount in use. */
static const char *const CAPS[] = {
    [USE_SANDBOXES] = "max_sandboxes",   [USE_ALWAYS_ON] = "max_always_on_sandboxes",
    [USE_DISK_MB] = "max_disk_mb",       [USE_AWAKE] = "max_awake_sandboxes",
    [USE_MEMORY_MB] = "max_memory_mb",   [USE_SNAPSHOTS] = "max_snapshots",
    [USE_HISTORY_MB] = "max_history_mb",
};

double quota_clamp(const char *tenant, const char *cap, double value)
{
    double most = policy_number(tenant, cap);

    return most == POLICY_UNLIMITED ? value : MIN(value, most);
}

static bool check_cap(const char *tenant, const char *cap, double wanted, GError **error)
{
    return quota_clamp(tenant, cap, wanted) >= wanted ||
           FAIL(error, ERROR_QUOTA, "the tenant's %s is %.10g, and this needs %.10g", cap,
                policy_number(tenant, cap), wanted);
}

static bool counts_as_awake(const Sandbox *sandbox)
{
    return sandbox_exists(sandbox) && (sandbox->record.state == SANDBOX_RUNNING || sandbox->waking);
}

/* A deleted sandbox counts for as long as its home is kept. */
static void add_use(Use *use, const SandboxRecord *record, bool awake)
{
    use->of[USE_AWAKE] += awake;
    use->of[USE_MEMORY_MB] += awake ? (double)record->memory_mb : 0;
    if (record->replaces)
        return;
    use->of[USE_SANDBOXES]++;
    use->of[USE_ALWAYS_ON] += record->always_on && record->state < SANDBOX_DELETING;
    use->of[USE_DISK_MB] += (double)record->disk_mb;
}

static GPtrArray *sandboxes_of(const char *tenant, GError **error)
{
    return sandbox_search(tenant, &(SandboxFilter){.with_deleted = true}, error);
}

static double whole_mb(int64_t bytes)
{
    return ceil((double)bytes / MIB);
}

/* A replacement has the place of the sandbox that it replaces, awake or not. */
static bool shares_awake_place(const SandboxRecord *record)
{
    const Sandbox *replaced = sandbox_lookup(record->replaces);

    return replaced && counts_as_awake(replaced);
}

static Use use_of(const char *tenant, const GPtrArray *sandboxes)
{
    g_autoptr(cJSON) snapshots = store_snapshot_use(tenant, NULL);
    Use use = {
        .of = {[USE_DISK_MB] = (double)store_production_mb(tenant) + whole_mb(json_int(snapshots, "bytes")),
               [USE_SNAPSHOTS] = json_number(snapshots, "named"),
               [USE_HISTORY_MB] = whole_mb(store_history_bytes(tenant, NULL))}};

    for (size_t i = 0; i < sandboxes->len; i++) {
        const Sandbox *sandbox = sandboxes->pdata[i];

        add_use(&use, &sandbox->record, counts_as_awake(sandbox) && !shares_awake_place(&sandbox->record));
    }
    return use;
}

cJSON *quota_usage(const char *tenant, GError **error)
{
    g_autoptr(GPtrArray) sandboxes = sandboxes_of(tenant, error);

    if (!sandboxes)
        return NULL;

    cJSON *json = cJSON_CreateObject();
    Use use = use_of(tenant, sandboxes);
    for (int kind = 0; kind < USE_KINDS; kind++)
        json_add_number(json, CAPS[kind] + strlen("max_"), use.of[kind]);
    return json;
}

/* The tenant's sandboxes are counted only if something with a cap grows. */
static bool check_totals(const char *tenant, const Use *before, const Use *after, GError **error)
{
    g_autoptr(GPtrArray) sandboxes = NULL;
    Use total = {0};

    for (int kind = 0; kind < USE_KINDS; kind++) {
        double growth = after->of[kind] - before->of[kind];

        if (growth <= 0 || policy_number(tenant, CAPS[kind]) == POLICY_UNLIMITED)
            continue;
        if (!sandboxes) {
            sandboxes = sandboxes_of(tenant, error);
            if (!sandboxes)
                return false;
            total = use_of(tenant, sandboxes);
        }
        if (!check_cap(tenant, CAPS[kind], total.of[kind] + growth, error))
            return false;
    }
    return true;
}

static double fit(const char *tenant, const char *cap, const char *total_cap, double value, double least)
{
    return MAX(quota_clamp(tenant, total_cap, quota_clamp(tenant, cap, value)), least);
}

void quota_fit_defaults(SandboxRecord *record)
{
    const char *tenant = record->tenant;

    record->cpus = MAX(quota_clamp(tenant, "max_sandbox_cpus", record->cpus), MIN_CPUS);
    record->memory_mb = (int64_t)fit(tenant, "max_sandbox_memory_mb", "max_memory_mb",
                                     (double)record->memory_mb, MIN_MEMORY_MB);
    record->disk_mb =
        (int64_t)fit(tenant, "max_sandbox_disk_mb", "max_disk_mb", (double)record->disk_mb, MIN_DISK_MB);
}

static bool check_limit(const char *tenant, const char *cap, double before, double after, GError **error)
{
    return after <= before || check_cap(tenant, cap, after, error);
}

bool quota_check_record(const SandboxRecord *record, GError **error)
{
    static const SandboxRecord NONE;
    const char *tenant = record->tenant;
    const Sandbox *stored = sandbox_lookup(record->id) ?: sandbox_lookup(record->replaces);
    bool replaces = stored && stored->record.tenant;
    bool awake = replaces && counts_as_awake(stored);
    const SandboxRecord *old = replaces ? &stored->record : &NONE;
    Use before = {0};
    Use after = {0};

    if (!tenant)
        return true;
    if (replaces)
        add_use(&before, old, awake);
    add_use(&after, record, awake);
    return ((replaces && sandbox_exists(stored)) || tenant_require_active(tenant, error)) &&
           check_limit(tenant, "max_sandbox_cpus", old->cpus, record->cpus, error) &&
           check_limit(tenant, "max_sandbox_memory_mb", (double)old->memory_mb, (double)record->memory_mb,
                       error) &&
           check_limit(tenant, "max_sandbox_disk_mb", (double)old->disk_mb, (double)record->disk_mb, error) &&
           check_totals(tenant, &before, &after, error);
}

bool quota_check_snapshots(const char *tenant, int count, int64_t bytes, GError **error)
{
    return check_totals(tenant, &(Use){0},
                        &(Use){.of = {[USE_SNAPSHOTS] = count, [USE_DISK_MB] = whole_mb(bytes)}}, error);
}

bool quota_check_history(const char *tenant, int64_t bytes, GError **error)
{
    int64_t used = store_history_bytes(tenant, error);

    if (used < 0)
        return false;
    if (check_cap(tenant, CAPS[USE_HISTORY_MB], whole_mb(used + bytes), error))
        return true;
    g_prefix_error(error, "task history is full, until old tasks or sandboxes are deleted: ");
    return false;
}

static Sandbox *longest_idle(const char *tenant)
{
    g_autoptr(GPtrArray) sandboxes = sandboxes_of(tenant, NULL);
    Sandbox *found = NULL;

    for (size_t i = 0; sandboxes && i < sandboxes->len; i++) {
        Sandbox *sandbox = sandboxes->pdata[i];

        if (sandbox_is_awake(sandbox) && !transition_busy(sandbox) &&
            idle_can_yield(sandbox, pressure_grace_s()) &&
            (!found || sandbox->record.last_active_at < found->record.last_active_at))
            found = sandbox;
    }
    return found;
}

bool quota_check_wake(const Sandbox *sandbox, Sandbox **idle, GError **error)
{
    const char *tenant = sandbox->record.tenant;
    Use wanted = {.of = {[USE_AWAKE] = 1, [USE_MEMORY_MB] = (double)sandbox->record.memory_mb}};

    *idle = NULL;
    if (!tenant || shares_awake_place(&sandbox->record))
        return true;
    /* No other's sleep helps one that would not fit alone. */
    if (!check_cap(tenant, CAPS[USE_AWAKE], 1, error) ||
        !check_cap(tenant, CAPS[USE_MEMORY_MB], wanted.of[USE_MEMORY_MB], error))
        return false;
    if (check_totals(tenant, &(Use){0}, &wanted, error))
        return true;
    *idle = longest_idle(tenant);
    return false;
}

static bool check_cap_value(const cJSON *value, GError **error)
{
    return value->valuedouble >= 0 || value->valuedouble == POLICY_UNLIMITED ||
           FAIL(error, ERROR_INVALID, "'%s' must be 0 or more, or -1 for no cap", value->string);
}

static void define_cap(const char *name, SettingType type, double for_others)
{
    policy_define((Setting){name, type, POLICY_UNLIMITED, MAX_CAP, check_cap_value},
                  cJSON_CreateNumber(POLICY_UNLIMITED), cJSON_CreateNumber(for_others));
}

/* One part in `parts` of the disk that holds a folder of the data directory, up to `most_mb`. */
static double share_of_disk(const char *folder, int parts, int64_t most_mb)
{
    g_autofree char *path = config_path(folder);
    struct statvfs disk;

    if (statvfs(path, &disk) < 0 && statvfs(config.data_dir, &disk) < 0)
        return (double)most_mb;
    return (double)MIN((int64_t)(disk.f_blocks * disk.f_frsize / MIB) / parts, most_mb);
}

/* By default a tenant gets at most half of the host's memory and disk, and a sandbox half of its cores. */
static bool quota_check(GError **error)
{
    static const Limits NOMINAL_HOST = {.cpus = 4, .memory_mb = 32768}; /* where there are many */
    Limits host = runtime->host_memory ? spec_host() : NOMINAL_HOST;
    int64_t memory_mb = host.memory_mb / 2;

    define_cap(CAPS[USE_SANDBOXES], SETTING_INT, 20);
    define_cap(CAPS[USE_SNAPSHOTS], SETTING_INT, 50);
    define_cap(CAPS[USE_AWAKE], SETTING_INT, 10);
    define_cap(CAPS[USE_ALWAYS_ON], SETTING_INT, 1);
    define_cap(CAPS[USE_MEMORY_MB], SETTING_INT, (double)memory_mb);
    define_cap(CAPS[USE_DISK_MB], SETTING_INT,
               runtime->host_memory ? share_of_disk("volumes", 2, TENANT_DISK_MB) : TENANT_DISK_MB);
    define_cap(CAPS[USE_HISTORY_MB], SETTING_INT, share_of_disk("db", 40, TENANT_HISTORY_MB));
    define_cap("max_sandbox_cpus", SETTING_NUMBER, host.cpus / 2);
    define_cap("max_sandbox_memory_mb", SETTING_INT, (double)MIN(memory_mb, SANDBOX_MEMORY_MB));
    define_cap("max_sandbox_disk_mb", SETTING_INT, SANDBOX_DISK_MB);
    define_cap("max_keepalive_seconds", SETTING_INT, 3600);
    define_cap("max_requests_per_minute", SETTING_INT, 6000);
    define_cap("max_streams", SETTING_INT, 200);
    return true;
}

const Module QUOTA_MODULE = {.check = quota_check};
