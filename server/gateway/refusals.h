/* Tells the control plane what the proxy refused, at most once a second for a sandbox. */
#pragma once

#include "gateway/table.h"

void refusals_note(const Sandbox *sandbox, const char *host, int port, const char *reason);
