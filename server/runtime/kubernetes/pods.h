/* Starting and removing pods, and waiting for the cluster to do it. */
#pragma once

#include "lib/call.h"
#include "runtime/kubernetes/pod.h"

#define POD_LOST_REASON "its node stopped answering"

/* Replaces any pod of the manifest's name, and is done when the new one is at `goal`: POD_RUNNING or
 * POD_SUCCEEDED. It counts as running once its guest listens. A pod that does not get there is deleted. */
Call *pods_run(const cJSON *manifest, PodPhase goal, DoneFn *done, void *data);

/* Done when it runs no more, or its node is lost. The deletion is never forced, so that no volume has two
 * writers. */
Call *pods_remove(const char *name, int grace_s, DoneFn *done, void *data);

char *pods_path(const char *name);
