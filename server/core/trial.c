#include "core/trial.h"

/* upgrade.sh makes it while no control plane runs. */
#define MARKER "upgrade/trial"

static char *marker;

bool trial_is_on(void)
{
    if (marker && !g_file_test(marker, G_FILE_TEST_EXISTS))
        g_clear_pointer(&marker, g_free);
    return marker;
}

static bool trial_start(GError **error)
{
    marker = config_path(MARKER);
    if (trial_is_on())
        log_info("on trial: changes are refused until the upgrade is confirmed");
    return true;
}

const Module TRIAL_MODULE = {.start = trial_start};
