#include "runtime/kubernetes/operation.h"

const int MAY_BE_MISSING[] = {404, 0};

static void operation_free(Call *call)
{
    Operation *operation = (Operation *)call;

    g_clear_pointer(&operation->pending, call_cancel);
    cJSON_Delete(operation->values);
    cJSON_Delete(operation->reply);
    g_free(operation->name);
    g_free(operation);
}

Operation *operation_start(Step *const *steps, const char *name, DoneFn *done, void *data)
{
    Operation *operation = g_new(Operation, 1);

    *operation = (Operation){.call.cancel = operation_free,
                             .name = g_strdup(name),
                             .values = cJSON_CreateObject(),
                             .began = ev_now(EV_DEFAULT),
                             .done = done,
                             .data = data,
                             .steps = steps};
    operation->pending = call_later(NULL, operation_next, operation);
    return operation;
}

void operation_next(void *data, const GError *error)
{
    Operation *operation = data;
    g_autoptr(GError) failure = error ? g_error_copy(error) : NULL;

    operation->pending = NULL;
    while (!failure && !operation->skip_rest && operation->steps[operation->step]) {
        operation->pending = operation->steps[operation->step++](operation, &failure);
        if (operation->pending)
            return;
    }
    if (operation->done && operation->report)
        operation->report(operation, failure);
    else if (operation->done)
        operation->done(operation->data, failure);
    operation_free(&operation->call);
}

void operation_next_anyway(void *data, const GError *error)
{
    json_set(((Operation *)data)->values, "failure", error ? cJSON_CreateString(error->message) : NULL);
    operation_next(data, NULL);
}

void operation_repeat_step(Operation *operation)
{
    operation->step--;
}

double operation_age_s(const Operation *operation)
{
    return ev_now(EV_DEFAULT) - operation->began;
}

static void on_reply(void *data, const HttpResponse *response, const GError *error)
{
    Operation *operation = data;
    g_autoptr(GError) failure = cluster_failure(response, error);

    cJSON_Delete(operation->reply);
    operation->reply = response ? http_json(response) : NULL;
    operation->status = response ? response->status : 0;
    for (const int *status = operation->expected; status && *status; status++)
        if (*status == operation->status)
            g_clear_error(&failure);
    operation_next(operation, failure);
}

Call *operation_request(Operation *operation, const char *method, const char *path, const cJSON *body,
                        const int *expected)
{
    operation->expected = expected;
    return cluster_request(&(HttpRequest){.method = method, .url = path, .json = body}, on_reply, operation);
}
