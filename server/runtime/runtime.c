#include "runtime/runtime.h"

#include "lib/env.h"

const Runtime *runtime_choose(GError **error)
{
    const Runtime *all[] = {&DOCKER_RUNTIME, &KUBERNETES_RUNTIME};
    const char *names[] = {all[0]->name, all[1]->name, NULL};
    int chosen = 0;

    return env_read_choice("SANDBOXD_ENGINE", names, &chosen, error) ? all[chosen] : NULL;
}
