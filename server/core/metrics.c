#include "core/metrics.h"

#include "core/events.h"
#include "core/reconcile.h"
#include "core/tenant.h"
#include "version.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

#define BUCKETS 12

typedef struct {
    uint64_t up_to[BUCKETS];
    uint64_t count;
    double sum_s;
} Series;

typedef struct {
    const char *name;
    const char *help;
    double bounds_s[BUCKETS];
    GTree *series; /* by their labels */
} Histogram;

static Histogram creates = {"sandbox_create_duration_seconds",
                            "From a create's turn to a guest that answers.",
                            {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120},
                            NULL};
static Histogram wakes = {"sandbox_wake_duration_seconds",
                          "From a wake's turn to a guest that answers.",
                          {0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120},
                          NULL};
static Histogram tasks = {"task_duration_seconds",
                          "From a task's start to its result.",
                          {1, 2.5, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 3600},
                          NULL};
static Histogram requests = {"api_request_duration_seconds",
                             "From an API request's arrival to the end of its reply.",
                             {0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 5, 30},
                             NULL};
static Histogram *const HISTOGRAMS[] = {&creates, &wakes, &tasks, &requests};

static int64_t started_ms;

G_GNUC_PRINTF(3, 4) static void observe(Histogram *histogram, double seconds, const char *format, ...)
{
    char labels[256];
    va_list arguments;

    va_start(arguments, format);
    g_vsnprintf(labels, sizeof labels, format, arguments);
    va_end(arguments);
    if (!histogram->series)
        histogram->series = g_tree_new((GCompareFunc)g_strcmp0);

    Series *series = g_tree_lookup(histogram->series, labels);
    if (!series)
        g_tree_insert(histogram->series, g_strdup(labels), series = g_new0(Series, 1));
    for (int i = 0; i < BUCKETS; i++)
        series->up_to[i] += seconds <= histogram->bounds_s[i];
    series->count++;
    series->sum_s += seconds;
}

static double seconds_since(int64_t since_us)
{
    return (double)(g_get_monotonic_time() - since_us) / G_USEC_PER_SEC;
}

void metrics_count_start(bool created, SandboxState from, bool succeeded, int64_t since_us)
{
    const char *pooled = from == SANDBOX_CREATING ? "new" : "pool";

    observe(created ? &creates : &wakes, seconds_since(since_us), "from=\"%s\",outcome=\"%s\"",
            created ? pooled : SANDBOX_STATES[from], succeeded ? "ok" : "error");
}

void metrics_count_request(const char *method, const char *route, int status, int64_t since_us)
{
    observe(&requests, seconds_since(since_us), "method=\"%s\",route=\"%s\",status=\"%dxx\"", method, route,
            CLAMP(status / 100, 0, 5));
}

static void on_event(const char *tenant, const cJSON *event)
{
    const char *type = json_string(event, "type");
    const cJSON *result = json_item(event, "payload");

    if (str_equal(type, "task.completed") || str_equal(type, "task.failed"))
        observe(&tasks, json_number(result, "duration_ms") / 1000, "status=\"%s\"",
                json_string(result, "status"));
}

static void print_head(GString *out, const char *name, const char *type, const char *help)
{
    g_string_append_printf(out, "# HELP sandboxd_%s %s\n# TYPE sandboxd_%s %s\n", name, help, name, type);
}

static void print_gauge(GString *out, const char *name, const char *help, int64_t value)
{
    print_head(out, name, "gauge", help);
    g_string_append_printf(out, "sandboxd_%s %" PRId64 "\n", name, value);
}

static void print_histogram(GString *out, const Histogram *histogram)
{
    const char *name = histogram->name;

    print_head(out, name, "histogram", histogram->help);
    for (GTreeNode *node = histogram->series ? g_tree_node_first(histogram->series) : NULL; node;
         node = g_tree_node_next(node)) {
        const char *labels = g_tree_node_key(node);
        const Series *series = g_tree_node_value(node);

        for (int i = 0; i < BUCKETS; i++)
            g_string_append_printf(out, "sandboxd_%s_bucket{%s,le=\"%g\"} %" PRIu64 "\n", name, labels,
                                   histogram->bounds_s[i], series->up_to[i]);
        g_string_append_printf(out,
                               "sandboxd_%s_bucket{%s,le=\"+Inf\"} %" PRIu64 "\nsandboxd_%s_sum{%s} %.6f\n"
                               "sandboxd_%s_count{%s} %" PRIu64 "\n",
                               name, labels, series->count, name, labels, series->sum_s, name, labels,
                               series->count);
    }
}

static void print_sandboxes(GString *out)
{
    g_autoptr(GPtrArray) all = sandbox_all();
    int64_t pooled = 0;
    int64_t working = 0;

    print_head(out, "sandboxes", "gauge", "Tenants' sandboxes.");
    for (unsigned state = 0; SANDBOX_STATES[state]; state++) {
        int count = 0;

        for (size_t i = 0; i < all->len; i++) {
            const Sandbox *sandbox = all->pdata[i];

            count += sandbox->record.tenant && sandbox->record.state == state;
        }
        g_string_append_printf(out, "sandboxd_sandboxes{state=\"%s\"} %d\n", SANDBOX_STATES[state], count);
    }
    for (size_t i = 0; i < all->len; i++) {
        const Sandbox *sandbox = all->pdata[i];

        pooled += !sandbox->record.tenant;
        working += sandbox->holds[HOLD_TASK] > 0;
    }
    print_gauge(out, "pool_sandboxes", "Sandboxes in the warm pool.", pooled);
    print_gauge(out, "sandboxes_with_tasks", "Sandboxes that a task keeps awake.", working);
}

static void print_host(GString *out)
{
    static const char *const FOLDERS[] = {"db", "volumes"};
    HostMemory memory;

    if (runtime->host_memory && runtime->host_memory(&memory, NULL)) {
        print_gauge(out, "host_memory_bytes", "The host's memory.", memory.total_mb * (int64_t)MIB);
        print_gauge(out, "host_memory_available_bytes", "What can still be used of it.",
                    memory.available_mb * (int64_t)MIB);
    }
    print_head(out, "disk_available_bytes", "gauge", "Free space under folders of the data directory.");
    for (size_t i = 0; i < G_N_ELEMENTS(FOLDERS); i++) {
        g_autofree char *path = config_path(FOLDERS[i]);
        struct statvfs disk;

        if (statvfs(path, &disk) == 0)
            g_string_append_printf(out, "sandboxd_disk_available_bytes{folder=\"%s\"} %" PRIu64 "\n",
                                   FOLDERS[i], (uint64_t)disk.f_bavail * disk.f_frsize);
    }
}

char *metrics_print(void)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GPtrArray) tenants = tenant_all();
    struct rusage usage = {0};

    getrusage(RUSAGE_SELF, &usage);
    print_head(out, "build_info", "gauge", "The release.");
    g_string_append(out, "sandboxd_build_info{version=\"" VERSION "\",commit=\"" COMMIT "\"} 1\n");
    print_gauge(out, "start_time_seconds", "When the control plane started.", started_ms / 1000);
    print_gauge(out, "peak_memory_bytes", "The most that the control plane has held.",
                usage.ru_maxrss * (int64_t)KIB);
    print_gauge(out, "engine_up", "Whether the container engine answers.", engine_check(NULL));
    print_gauge(out, "tenants", "Tenants.", tenants->len);
    print_sandboxes(out);
    print_host(out);
    for (size_t i = 0; i < G_N_ELEMENTS(HISTOGRAMS); i++)
        print_histogram(out, HISTOGRAMS[i]);
    return g_string_free(out, false);
}

static bool metrics_start(GError **error)
{
    started_ms = now_ms();
    events_observe(on_event);
    return true;
}

const Module METRICS_MODULE = {.start = metrics_start};
