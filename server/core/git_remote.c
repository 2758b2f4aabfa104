#include "core/git_remote.h"

#include "core/git_credentials.h"
#include "core/link.h"
#include "core/reconcile.h"

#define TIMEOUT_S 620
#define MAX_CAUSE_BYTES 1000

typedef struct {
    Call call;
    Sandbox *sandbox;
    GList link;
    char *code;
    cJSON *pass; /* or NULL */
    char *path;
    cJSON *body;
    Call *pending;
    GuestReplyFn *done;
    void *data;
} Operation;

static GQueue with_pass;

static void operation_free(Call *call)
{
    Operation *operation = (Operation *)call;

    g_clear_pointer(&operation->pending, call_cancel);
    if (operation->pass) {
        g_queue_unlink(&with_pass, &operation->link);
        if (sandbox_exists(operation->sandbox))
            link_publish_sandbox(operation->sandbox);
    }
    sandbox_unref(operation->sandbox);
    cJSON_Delete(operation->pass);
    cJSON_Delete(operation->body);
    g_free(operation->code);
    g_free(operation->path);
    g_free(operation);
}

static void on_reply(void *data, const cJSON *reply, const GError *error)
{
    Operation *operation = data;
    GuestReplyFn *done = operation->done;
    void *done_data = operation->data;

    operation->pending = NULL;
    operation_free(&operation->call);
    done(done_data, reply, error);
}

static void on_ready(void *data, const GError *error)
{
    Operation *operation = data;

    if (error)
        on_reply(operation, NULL, error);
    else
        operation->pending = guest_call(operation->sandbox, "POST", operation->path, operation->body,
                                        TIMEOUT_S, on_reply, operation);
}

static bool open_pass(Operation *operation, const GitRun *run, GError **error)
{
    const char *url = json_string(run->repository, "repo_url");
    const char *credential = json_string(run->repository, "credential_id");
    g_autofree char *header = NULL;

    if (credential &&
        !(header = git_credential_header(operation->sandbox->record.tenant, credential, url, error)))
        return false;
    operation->code = token_new("");
    operation->pass = cJSON_CreateObject();
    json_add_string(operation->pass, "url", url);
    json_add_string(operation->pass, "authorization", header);
    json_add(operation->pass, "push", json_copy(run->push));
    g_queue_push_tail_link(&with_pass, &operation->link);
    link_publish_sandbox(operation->sandbox);

    g_autofree char *pass_url = g_strdup_printf("http://%s/git/%s", engine_egress_address(), operation->code);
    json_add_string(json_item(operation->body, "arguments"), NULL, pass_url);
    return true;
}

Call *git_remote_run(Sandbox *sandbox, const GitRun *run, GuestReplyFn *done, void *data)
{
    g_autofree char *folder = g_uri_escape_string(json_string(run->repository, "path"), NULL, false);
    Operation *operation = g_new(Operation, 1);
    GError *error = NULL;

    *operation = (Operation){.call.cancel = operation_free,
                             .sandbox = sandbox_ref(sandbox),
                             .link.data = operation,
                             .path = g_strdup_printf("/remote/%s?repo=%s", run->operation, folder),
                             .body = cJSON_CreateObject(),
                             .done = done,
                             .data = data};

    cJSON *arguments = cJSON_AddArrayToObject(operation->body, "arguments");
    operation->pending = run->connect && open_pass(operation, run, &error)
                             ? link_barrier(on_ready, operation)
                             : call_later(error, on_ready, operation);
    for (const char *const *argument = run->arguments; *argument; argument++)
        json_add_string(arguments, NULL, *argument);
    return &operation->call;
}

char *git_remote_explain(const cJSON *reply)
{
    static const char GATEWAY_SAYS[] = "remote: sandboxd: ";
    const char *message = json_string(reply, "message") ?: json_string(reply, "reason") ?: "git failed";
    const char *ours = strstr(message, GATEWAY_SAYS);

    /* The rest of git's text then names only the pass. */
    if (ours)
        message = ours + strlen(GATEWAY_SAYS);
    return g_utf8_make_valid(message, (gssize)MIN(strcspn(message, ours ? "\n" : ""), MAX_CAUSE_BYTES));
}

static void add_to_link(const Sandbox *sandbox, cJSON *message)
{
    for (const GList *link = with_pass.head; link; link = link->next) {
        const Operation *operation = link->data;

        if (operation->sandbox == sandbox)
            json_add(json_item(message, "git") ?: cJSON_AddObjectToObject(message, "git"), operation->code,
                     json_copy(operation->pass));
    }
}

static bool remote_start(GError **error)
{
    static const LinkExtension LINK = {.sandbox = add_to_link};

    link_extend(&LINK);
    return true;
}

const Module GIT_REMOTE_MODULE = {.start = remote_start};
