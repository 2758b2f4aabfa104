/* Installed packages are in no checkpoint, so they must follow a revert by an install. */
#pragma once

#include "guest/run.h"

/* Installs, if the array of paths has a list of packages or a lock file. Else returns NULL, and does not call
 * back. The end of the merged output is the result's `out`. */
Call *dependencies_install(const cJSON *changed_paths, RunDoneFn *done, void *data);
