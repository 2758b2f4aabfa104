#include "runtime/kubernetes/probe.h"

#include "lib/id.h"
#include "lib/wire.h"
#include "runtime/kubernetes/manifests.h"
#include "runtime/kubernetes/operation.h"
#include "runtime/kubernetes/pods.h"
#include "runtime/kubernetes/watch.h"

#define RETRY_S 0.5
/* A network plugin may take a moment to learn of a new pod, whichever way it errs until then. */
#define ATTEMPTS 10
#define CALL_TIMEOUT_S 30
/* Calling itself shows that the command works; our call to its guest shows that the other one listens. */
#define SCRIPT                                                                                               \
    "call() { timeout $2 bash -c \"exec 3<>/dev/tcp/$1/" G_STRINGIFY(                                        \
        GUEST_PORT) "\" 2>/dev/null; }; "                                                                    \
                    "call 127.0.0.1 20 && if call $0 2; then echo -n reached; else echo -n blocked; fi"

static const char *const SIDES[] = {"sandbox", "open"};

static char *side_name(size_t side)
{
    return g_strconcat(cluster.release, "-probe-", SIDES[side], NULL);
}

static Call *step_start_pods(Operation *operation, GError **error)
{
    Batch *batch = batch_new();

    for (size_t side = 0; side < G_N_ELEMENTS(SIDES); side++) {
        g_autofree char *name = side_name(side);
        g_autoptr(cJSON) pod = manifest_probe(name, json_string(operation->values, "token"), side == 0);

        pods_run(pod, POD_RUNNING, batch_done, batch_add(batch));
    }
    return batch_wait(batch, operation_next, operation);
}

static void on_called(void *data, const HttpResponse *response, const GError *error)
{
    Operation *operation = data;
    g_autoptr(cJSON) result = response ? http_json(response) : NULL;

    json_set(operation->values, "outcome", cJSON_CreateString(error ? error->message : json_string(result, "stdout") ?: "no result"));
    operation_next(operation, NULL);
}

static Call *call_other(Operation *operation, size_t side, GError **error)
{
    g_autofree char *caller_name = side_name(side);
    g_autofree char *target_name = side_name(!side);
    const Pod *caller = watch_find(caller_name);
    const Pod *target = watch_find(target_name);

    if (!pod_is_up(caller) || !pod_is_up(target))
        return FAIL_NULL(error, ERROR_UNAVAILABLE, "one of its pods ended");

    g_autofree char *url = g_strdup_printf("http://%s:%d/exec", caller->address, GUEST_PORT);
    g_autofree char *authorization =
        g_strconcat("Authorization: Bearer ", json_string(operation->values, "token"), NULL);
    g_autoptr(cJSON) body = cJSON_CreateObject();

    json_add(body, "cmd",
             cJSON_CreateStringArray((const char *[]){"bash", "-c", SCRIPT, target->address}, 4));
    return http_start(&(HttpRequest){.method = "POST",
                                     .url = url,
                                     .headers = (const char *[]){authorization, NULL},
                                     .json = body,
                                     .timeout_s = CALL_TIMEOUT_S},
                      on_called, operation);
}

/* Calls from one side until that is blocked. */
static Call *expect_blocked(Operation *operation, size_t side, GError **error)
{
    g_autoptr(cJSON) item = cJSON_DetachItemFromObject(operation->values, "outcome");
    const char *outcome = cJSON_GetStringValue(item);
    int64_t attempts = json_int(operation->values, "attempts") + 1;

    if (str_equal(outcome, "blocked"))
        return NULL;
    if (outcome && attempts >= ATTEMPTS && str_equal(outcome, "reached"))
        return FAIL_NULL(error, ERROR_UNSUPPORTED, "this cluster does not enforce NetworkPolicy: %s",
                         side == 0 ? "a sandbox could call another pod" : "another pod could call a sandbox");
    if (outcome && attempts >= ATTEMPTS)
        return FAIL_NULL(error, ERROR_UNAVAILABLE, "its %s pod gave no verdict: %s", SIDES[side], outcome);
    operation_repeat_step(operation);
    if (!outcome)
        return call_other(operation, side, error);
    json_set(operation->values, "attempts", cJSON_CreateNumber((double)attempts));
    return call_after(RETRY_S, operation_next, operation);
}

static Call *step_call_out(Operation *operation, GError **error)
{
    return expect_blocked(operation, 0, error);
}

static Call *step_call_in(Operation *operation, GError **error)
{
    return expect_blocked(operation, 1, error);
}

static void report(const Operation *operation, const GError *error)
{
    for (size_t side = 0; side < G_N_ELEMENTS(SIDES); side++) {
        g_autofree char *name = side_name(side);

        pods_remove(name, 1, NULL, NULL);
    }
    operation->done(operation->data, error);
}

Call *probe_policies(DoneFn *done, void *data)
{
    /* The call out comes twice: the first may have failed only because its target was not listening yet. */
    static Step *const STEPS[] = {step_start_pods, step_call_out, step_call_in, step_call_out, NULL};
    Operation *operation = operation_start(STEPS, NULL, done, data);
    g_autofree char *token = token_new("");

    json_add_string(operation->values, "token", token);
    operation->report = report;
    return &operation->call;
}
