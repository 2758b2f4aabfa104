#include "runtime/kubernetes/watch.h"

#include "lib/lines.h"
#include "runtime/kubernetes/cluster.h"

#define PAGE_SIZE 200
#define MAX_EVENT_BYTES (4 * MIB)
/* The server ends each watch after this, which also shows that the connection is alive. */
#define WATCH_S 60
#define WATCH_SLACK_S 15
#define RESUME_AFTER_S 0.1
#define RETRY_AFTER_S 1.0
#define HTTP_GONE 410

typedef struct {
    Call call;
    char *name;
    Call *timer;
    DoneFn *done;
    void *data;
} Await;

static struct {
    const WatchHandler *handler;
    GHashTable *pods;   /* by name */
    GHashTable *listed; /* the same, while a list arrives page by page */
    char *version;      /* to resume from; NULL if a list is needed */
    Lines lines;
    bool answered; /* the present watch has begun */
    bool lost;
    GQueue awaits;
} self;

const Pod *watch_find(const char *name)
{
    return g_hash_table_lookup(self.pods, name);
}

GList *watch_all(void)
{
    return g_hash_table_get_values(self.pods);
}

static void await_free(Call *call)
{
    Await *await = (Await *)call;

    g_queue_remove(&self.awaits, await);
    g_clear_pointer(&await->timer, call_cancel);
    g_free(await->name);
    g_free(await);
}

static void on_await_over(void *data, const GError *error)
{
    Await *await = data;

    await->timer = NULL;
    await->done(await->data, NULL);
    await_free(&await->call);
}

Call *watch_await(const char *name, double timeout_s, DoneFn *done, void *data)
{
    Await *await = g_new(Await, 1);

    *await = (Await){.call.cancel = await_free, .name = g_strdup(name), .done = done, .data = data};
    await->timer = call_after(timeout_s, on_await_over, await);
    g_queue_push_tail(&self.awaits, await);
    return &await->call;
}

static void announce(const Pod *pod)
{
    for (GList *link = self.awaits.head; link; link = link->next) {
        Await *await = link->data;

        if (str_equal(await->name, pod->name)) {
            call_cancel(await->timer);
            await->timer = call_later(NULL, on_await_over, await);
        }
    }
    self.handler->on_pod(pod);
}

static GHashTable *table_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)pod_free);
}

static void follow(void *data, const GError *unused);

static void fail(const GError *error)
{
    self.lost = true;
    self.handler->on_lost(error);
    call_after(RETRY_AFTER_S, follow, NULL);
}

static void on_watch_head(void *data, const HttpResponse *response)
{
    self.answered = true;
    if (self.lost) {
        self.lost = false;
        self.handler->on_current();
    }
}

static bool on_event(void *data, const char *line, size_t length)
{
    g_autoptr(cJSON) event = json_parse_lossy(line, length, NULL);
    const char *type = json_string(event, "type");
    const cJSON *object = json_item(event, "object");
    g_autoptr(Pod) pod = pod_parse(object);

    /* An ERROR, which as a rule says that our version is too old, has none. */
    str_set(&self.version, json_string(json_item(object, "metadata"), "resourceVersion"));
    if (!self.version || !pod)
        return self.version;

    const Pod *changed = pod;
    if (str_equal(type, "DELETED"))
        g_hash_table_remove(self.pods, pod->name);
    else
        g_hash_table_replace(self.pods, changed->name, g_steal_pointer(&pod));
    announce(changed);
    return true;
}

static bool on_watch_data(void *data, const char *bytes, size_t length)
{
    if (self.version && !lines_feed(&self.lines, bytes, length, on_event, NULL, NULL))
        str_set(&self.version, NULL);
    return true;
}

static void on_watch_over(void *data, const HttpResponse *response, const GError *error)
{
    g_autoptr(GError) failure = cluster_failure(response, error);
    bool expired = response && response->status == HTTP_GONE;

    lines_clear(&self.lines);
    if (expired)
        str_set(&self.version, NULL);
    if (failure && !expired && !self.answered)
        fail(failure);
    else
        call_after(self.version ? RESUME_AFTER_S : RETRY_AFTER_S, follow, NULL);
}

static Call *get_pods(const char *query, HttpRequest request, HttpDoneFn *done)
{
    g_autofree char *url = g_strdup_printf("/pods?labelSelector=" POD_LABEL_INSTALLATION "%%3D%s&%s",
                                           cluster.config->installation, query);

    request.url = url;
    return cluster_request(&request, done, NULL);
}

static void start_watch(void)
{
    g_autofree char *version = g_uri_escape_string(self.version, NULL, false);
    g_autofree char *query = g_strdup_printf(
        "watch=true&allowWatchBookmarks=true&timeoutSeconds=%d&resourceVersion=%s", WATCH_S, version);

    self.answered = false;
    self.lines = (Lines){.max_bytes = MAX_EVENT_BYTES};
    get_pods(query,
             (HttpRequest){
                 .timeout_s = WATCH_S + WATCH_SLACK_S, .on_head = on_watch_head, .on_data = on_watch_data},
             on_watch_over);
}

static void announce_each(void *name, void *pod, void *unused)
{
    announce(pod);
}

static void end_list(const char *version)
{
    g_autoptr(GHashTable) before = self.pods;

    self.pods = g_steal_pointer(&self.listed);
    str_set(&self.version, version);
    self.lost = false;
    g_hash_table_foreach(before, announce_each, NULL);
    g_hash_table_foreach(self.pods, announce_each, NULL);
    self.handler->on_current();
    start_watch();
}

static void list_page(const char *token);

static void on_page(void *data, const HttpResponse *response, const GError *error)
{
    g_autoptr(GError) failure = cluster_failure(response, error);
    g_autoptr(cJSON) page = failure ? NULL : http_json(response);
    const cJSON *metadata = json_item(page, "metadata");
    const cJSON *item = NULL;

    if (!failure && !json_string(metadata, "resourceVersion"))
        failure = error_new(ERROR_UNAVAILABLE, "the Kubernetes API sent no list of pods");
    if (failure) {
        g_clear_pointer(&self.listed, g_hash_table_unref);
        fail(failure);
        return;
    }
    cJSON_ArrayForEach (item, json_item(page, "items")) {
        Pod *pod = pod_parse(item);

        if (pod)
            g_hash_table_replace(self.listed, pod->name, pod);
    }
    if (str_empty(json_string(metadata, "continue")))
        end_list(json_string(metadata, "resourceVersion"));
    else
        list_page(json_string(metadata, "continue"));
}

static void list_page(const char *token)
{
    g_autofree char *escaped = g_uri_escape_string(token, NULL, false);
    g_autofree char *query = g_strdup_printf("limit=%d&continue=%s", PAGE_SIZE, escaped);

    get_pods(query, (HttpRequest){0}, on_page);
}

static void follow(void *data, const GError *unused)
{
    if (self.version) {
        start_watch();
    } else {
        self.listed = table_new();
        list_page("");
    }
}

void watch_start(const WatchHandler *handler)
{
    self.handler = handler;
    self.pods = table_new();
    follow(NULL, NULL);
}
