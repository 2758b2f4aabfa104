/* Sends queued deliveries, signed as Standard Webhooks specifies or encrypted for Web Push. An attempt is
 * noted only once it has ended, so a restart repeats one and loses none. A webhook has one under way at a
 * time. */
#include "core/webhooks.h"

#include "core/push.h"
#include "lib/http_client.h"
#include "store/webhooks.h"

#include <string.h>

#define TIMEOUT_S 15
#define MAX_UNDER_WAY 64
#define MAX_UNDER_WAY_PER_TENANT 4
#define STORE_RETRY_MS 10000
#define NOT_FOUND 404
#define GONE 410
/* A notification that is hours late is of no use. */
#define PUSH_RETRIES 3

static const int RETRY_DELAYS_S[] = {5, 30, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 24 * 3600};

typedef struct {
    char *webhook_id;
    char *tenant;
    cJSON *delivery;
    GBytes *body;
} Attempt;

static GQueue attempts;
static Call *timer;
/* Without it, a store that cannot note an attempt would have it sent again and again. */
static int64_t paused_until;

static bool is_push(const Attempt *attempt)
{
    return json_item(attempt->delivery, "push_owner");
}

static AttemptOutcome outcome_of(const Attempt *attempt, int status, const char *problem)
{
    size_t earlier = (size_t)json_int(attempt->delivery, "attempts");
    size_t retries = is_push(attempt) ? PUSH_RETRIES : G_N_ELEMENTS(RETRY_DELAYS_S);
    bool gone = status == GONE || (status == NOT_FOUND && is_push(attempt));

    if (status >= 200 && status < 300)
        return (AttemptOutcome){.status = "delivered"};
    if (gone || earlier >= retries)
        return (AttemptOutcome){.status = "failed", .error = problem, .disable = gone};

    int64_t delay_ms = (int64_t)RETRY_DELAYS_S[earlier] * g_random_int_range(1000, 1100);
    return (AttemptOutcome){.status = "pending", .next_attempt_at = now_ms() + delay_ms, .error = problem};
}

static void pause_after(const GError *error)
{
    log_error("webhooks wait for the store", "error", error->message);
    paused_until = now_ms() + STORE_RETRY_MS;
    webhook_sender_wake();
}

static void on_answered(void *data, const HttpResponse *response, const GError *send_error)
{
    Attempt *attempt = data;
    g_autoptr(GError) error = NULL;
    g_autofree char *problem =
        error_is(send_error, ERROR_FORBIDDEN)
            ? g_strdup("its address is not public; the operator can allow it with SANDBOXD_PRIVATE_ALLOW")
        : send_error ? g_utf8_make_valid(send_error->message, -1)
                     : g_strdup_printf("it answered HTTP %d", response->status);
    AttemptOutcome outcome = outcome_of(attempt, send_error ? 0 : response->status, problem);

    if (outcome.disable && is_push(attempt)
            ? !store_delete_webhook(attempt->tenant, attempt->webhook_id, &error)
            : !store_note_attempt(attempt->webhook_id, json_int(attempt->delivery, "n"), &outcome,
                                  WEBHOOK_DELIVERIES_KEPT, &error))
        pause_after(error);
    g_queue_remove(&attempts, attempt);
    cJSON_Delete(attempt->delivery);
    g_bytes_unref(attempt->body);
    g_free(attempt->webhook_id);
    g_free(attempt->tenant);
    g_free(attempt);
    webhook_sender_wake();
}

static void on_unsendable(void *data, const GError *error)
{
    on_answered(data, NULL, error);
}

static char *sign(const char *secret, const char *content)
{
    size_t key_length = 0;
    g_autofree guchar *key = g_base64_decode(secret + strlen(WEBHOOK_SECRET_PREFIX), &key_length);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key, key_length);
    uint8_t digest[32];
    size_t length = sizeof digest;

    g_hmac_update(hmac, (const guchar *)content, -1);
    g_hmac_get_digest(hmac, digest, &length);
    return g_base64_encode(digest, length);
}

static bool discard(void *data, const char *bytes, size_t length)
{
    return true;
}

static GBytes *prepare_signed(const cJSON *delivery, const char *secret, GPtrArray *headers)
{
    const char *id = json_string(delivery, "event_id");
    const char *body = json_string(delivery, "body");
    g_autofree char *time = g_strdup_printf("%" G_GINT64_FORMAT, now_ms() / 1000);
    g_autofree char *content = g_strjoin(".", id, time, body, NULL);
    g_autofree char *signature = sign(secret, content);

    g_ptr_array_add(headers, g_strdup("Content-Type: application/json"));
    g_ptr_array_add(headers, g_strconcat("webhook-id: ", id, NULL));
    g_ptr_array_add(headers, g_strconcat("webhook-timestamp: ", time, NULL));
    g_ptr_array_add(headers, g_strconcat("webhook-signature: v1,", signature, NULL));
    return g_bytes_new(body, strlen(body));
}

static void send_delivery(Attempt *attempt)
{
    const cJSON *delivery = attempt->delivery;
    GError *error = NULL;
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *secret =
        key_open(&secrets_key, attempt->webhook_id, json_string(delivery, "sealed_secret"), &error);

    if (secret)
        attempt->body = is_push(attempt) ? push_prepare(delivery, secret, headers, &error)
                                         : prepare_signed(delivery, secret, headers);
    if (!attempt->body) {
        call_later(error, on_unsendable, attempt);
        return;
    }
    g_ptr_array_add(headers, NULL);
    http_start(&(HttpRequest){.method = "POST",
                              .url = json_string(delivery, "url"),
                              .headers = (const char *const *)headers->pdata,
                              .body = g_bytes_get_data(attempt->body, NULL),
                              .body_length = g_bytes_get_size(attempt->body),
                              .timeout_s = TIMEOUT_S,
                              .max_body_bytes = MIB,
                              .allow_address = config_allows_address,
                              .on_data = discard},
               on_answered, attempt);
}

static bool has_room(const cJSON *webhook)
{
    int tenants = 0;

    for (GList *link = attempts.head; link; link = link->next) {
        const Attempt *attempt = link->data;

        if (str_equal(attempt->webhook_id, json_string(webhook, "id")))
            return false;
        tenants += str_equal(attempt->tenant, json_string(webhook, "tenant_id"));
    }
    return attempts.length < MAX_UNDER_WAY && tenants < MAX_UNDER_WAY_PER_TENANT;
}

static bool begin_attempt(const cJSON *webhook, GError **error)
{
    cJSON *delivery = store_next_delivery(json_string(webhook, "id"), error);
    if (!delivery)
        return false;

    Attempt *attempt = g_new(Attempt, 1);
    *attempt = (Attempt){g_strdup(json_string(webhook, "id")), g_strdup(json_string(webhook, "tenant_id")),
                         delivery, NULL};
    g_queue_push_tail(&attempts, attempt);
    send_delivery(attempt);
    return true;
}

static void on_due(void *data, const GError *unused)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(cJSON) waiting = store_waiting_webhooks(&error);
    const cJSON *webhook = NULL;
    int64_t now = now_ms();
    int64_t next = INT64_MAX;

    timer = NULL;
    cJSON_ArrayForEach (webhook, waiting) {
        if (json_int(webhook, "due_at") > now)
            next = MIN(next, json_int(webhook, "due_at"));
        else if (has_room(webhook) && !begin_attempt(webhook, &error))
            break;
    }
    if (error)
        pause_after(error);
    else if (next < INT64_MAX)
        timer = call_after((double)(next - now) / 1000, on_due, NULL);
}

void webhook_sender_wake(void)
{
    int64_t delay_ms = paused_until - now_ms();

    g_clear_pointer(&timer, call_cancel);
    timer = call_after((double)MAX(delay_ms, 0) / 1000, on_due, NULL);
}
