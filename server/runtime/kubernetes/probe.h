/* A cluster may accept NetworkPolicies and ignore them, so we try them between two pods of our own. */
#pragma once

#include "lib/call.h"

/* ERROR_UNSUPPORTED if a pod with a sandbox's labels can call another pod, or be called by it. */
Call *probe_policies(DoneFn *done, void *data);
