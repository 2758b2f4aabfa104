#include "gateway/git.h"

#include "gateway/git_push.h"
#include "gateway/share.h"
#include "lib/wire.h"

#define CONNECT_TIMEOUT_S 10.0
#define HTTPS_PORT 443
/* Git sends its commands at once; judging them anew for each of countless pieces would be costly. */
#define MAX_COMMAND_PIECES 64

typedef struct {
    Exchange *exchange;
    Sandbox *sandbox;
    GList link;
    cJSON *pass;
    char *code;
    const char *service; /* what follows the repository's URL */
    GUri *url;
    GString *commands; /* of a push, until they are judged; else NULL */
    int pieces;
} Transfer;

static GQueue transfers;
static Share places;

/* Git shows such a body to its user. */
static void refuse(Exchange *exchange, int status, const char *message)
{
    g_autofree char *body = g_strconcat("sandboxd: ", message, "\n", NULL);

    relay_reply(exchange, status, "Content-Type: text/plain\r\n", body);
}

static void write_request(void *data, const Head *request, GString *out)
{
    static const char *const PASSED[] = {"accept", "content-type", "content-encoding", "git-protocol",
                                         "user-agent"};
    const Transfer *transfer = data;
    const char *host = g_uri_get_host(transfer->url);
    g_autofree char *target = g_strconcat(g_uri_get_path(transfer->url), transfer->service, NULL);

    head_write_request_line(out, request->method, target);
    g_string_append_printf(out, strchr(host, ':') ? "Host: [%s]" : "Host: %s", host);
    if (g_uri_get_port(transfer->url) > 0)
        g_string_append_printf(out, ":%d", g_uri_get_port(transfer->url));
    g_string_append(out, "\r\n");
    for (size_t i = 0; i < G_N_ELEMENTS(PASSED); i++)
        if (head_get(request, PASSED[i]))
            head_write(out, PASSED[i], head_get(request, PASSED[i]));
    if (json_string(transfer->pass, "authorization"))
        head_write(out, "Authorization", json_string(transfer->pass, "authorization"));
}

static void filter_request(void *data, const char *bytes, size_t length, GString *out)
{
    Transfer *transfer = data;
    GString *commands = transfer->commands;

    g_string_append_len(commands ?: out, bytes, (gssize)length);
    if (!commands)
        return;

    PushVerdict verdict =
        ++transfer->pieces > MAX_COMMAND_PIECES
            ? PUSH_REFUSED
            : git_push_judge(commands->str, commands->len, json_item(transfer->pass, "push"));
    if (verdict == PUSH_ALLOWED) {
        g_string_append_len(out, commands->str, (gssize)commands->len);
        g_string_free(g_steal_pointer(&transfer->commands), true);
    } else if (verdict == PUSH_REFUSED || !length) {
        transfer->pieces = MAX_COMMAND_PIECES;
        g_string_truncate(commands, 0);
        refuse(transfer->exchange, HTTP_STATUS_FORBIDDEN, "this is not the push that was asked for");
    }
}

/* Only git's own protocol comes back: a host's error page may quote the token. */
static void on_response(void *data, const Head *response)
{
    const Transfer *transfer = data;
    int status = response->status;
    const char *problem = "the URL is not that of a git repository";

    if (status < 200 || (status == 200 && head_mentions(response, "content-type", "application/x-git-")))
        return;
    if (status == HTTP_STATUS_UNAUTHORIZED || status == HTTP_STATUS_FORBIDDEN)
        problem = json_item(transfer->pass, "authorization")
                      ? GIT_ACCESS_DENIED ": the host refused the credential's token"
                      : GIT_ACCESS_DENIED ": the repository does not exist or needs a credential";
    else if (status == HTTP_STATUS_NOT_FOUND)
        problem = "the repository was not found";
    else if (status / 100 == 3)
        problem = "the host redirects this URL; use the repository's clone URL, which often ends in .git";
    else if (status != 200)
        problem = "the host failed";

    g_autofree char *message = g_strdup_printf("%s (HTTP %d)", problem, status);
    refuse(transfer->exchange, HTTP_STATUS_BAD_GATEWAY, message);
}

static void write_response(void *data, const Head *response, GString *out)
{
    for (size_t i = 0; i < response->count; i++)
        if (header_is(&response->headers[i], "content-type") ||
            header_is(&response->headers[i], "content-encoding"))
            head_copy(out, &response->headers[i]);
}

static void on_failure(void *data, RelayFailure failure, const GError *error)
{
    const Transfer *transfer = data;
    g_autofree char *message = g_strdup_printf(
        "%s: %s", g_uri_get_host(transfer->url),
        failure == RELAY_FORBIDDEN ? "a private address that the operator has not allowed" : error->message);

    refuse(transfer->exchange, HTTP_STATUS_BAD_GATEWAY, message);
}

static void on_end(void *data)
{
    Transfer *transfer = data;

    share_return(&places, transfer->sandbox->tenant);
    g_queue_unlink(&transfers, &transfer->link);
    sandbox_entry_unref(transfer->sandbox);
    cJSON_Delete(transfer->pass);
    g_uri_unref(transfer->url);
    if (transfer->commands)
        g_string_free(transfer->commands, true);
    g_free(transfer->code);
    g_free(transfer);
}

static const cJSON *find_pass(const Sandbox *sandbox, const char *code)
{
    return sandbox && !sandbox->removed ? json_item(json_item(sandbox->message, "git"), code) : NULL;
}

static bool is_permitted(const Head *request, const char *service, const cJSON *pass)
{
    bool get = str_equal(request->method, "GET");

    if (request->upgrade || !(get || str_equal(request->method, "POST")))
        return false;
    if (str_equal(service, get ? "/info/refs?service=git-upload-pack" : "/git-upload-pack"))
        return true;
    /* Packed commands could not be judged. */
    return str_equal(service, get ? "/info/refs?service=git-receive-pack" : "/git-receive-pack") &&
           json_item(pass, "push") && !head_get(request, "content-encoding");
}

void git_route(Sandbox *sandbox, Exchange *exchange, const Head *request)
{
    static const RelayHandler HANDLER = {.write_request = write_request,
                                         .write_response = write_response,
                                         .on_failure = on_failure,
                                         .on_end = on_end,
                                         .filter_request = filter_request,
                                         .on_response = on_response};
    const char *rest = request->target + strlen(GIT_PREFIX);
    g_autofree char *code = g_strndup(rest, strcspn(rest, "/"));
    const char *service = rest + strlen(code);
    const cJSON *pass = find_pass(sandbox, code);
    g_autoptr(GUri) url = g_uri_parse(json_string(pass, "url") ?: "", G_URI_FLAGS_ENCODED, NULL);

    if (!url || !is_permitted(request, service, pass)) {
        refuse(exchange, HTTP_STATUS_FORBIDDEN, "no git operation that allows this is under way");
        return;
    }
    if (!share_take(&places, sandbox->tenant)) {
        refuse(exchange, HTTP_STATUS_TOO_MANY_REQUESTS, "this tenant has too many git transfers under way");
        return;
    }

    Transfer *transfer = g_new(Transfer, 1);
    *transfer = (Transfer){.exchange = exchange,
                           .sandbox = sandbox_entry_ref(sandbox),
                           .link.data = transfer,
                           .pass = json_copy(pass),
                           .code = g_steal_pointer(&code),
                           .service = service,
                           .url = g_uri_ref(url),
                           .commands = str_equal(service, "/git-receive-pack") ? g_string_new(NULL) : NULL};
    g_queue_push_tail_link(&transfers, &transfer->link);
    relay_attach(exchange, &HANDLER, transfer);
    relay_forward(exchange,
                  &(RelayTarget){.host = g_uri_get_host(url),
                                 .port = g_uri_get_port(url) > 0 ? g_uri_get_port(url) : HTTPS_PORT,
                                 .tls = true,
                                 .allow_address = table_allows_address,
                                 .owner = sandbox->tenant,
                                 .timeout_s = CONNECT_TIMEOUT_S},
                  NULL);
}

void git_review(const Sandbox *sandbox)
{
    for (GList *link = transfers.head; link; link = link->next) {
        const Transfer *transfer = link->data;

        if (transfer->sandbox == sandbox && !find_pass(sandbox, transfer->code))
            relay_abort(transfer->exchange);
    }
}

void git_set_capacity(unsigned count)
{
    places.free = count;
}
