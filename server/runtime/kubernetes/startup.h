/* Tells the core when the cluster can run sandboxes, and of each change to their pods. */
#pragma once

#include "runtime/kubernetes/pod.h"
#include "runtime/runtime.h"

void startup_begin(void);

/* `pod` may be NULL. */
InstanceState startup_state_of(const Pod *pod);
