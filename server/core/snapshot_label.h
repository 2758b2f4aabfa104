/* The settings that travel in a snapshot's archive. Nothing secret does, and nothing that suits one host
 * only. */
#pragma once

#include "core/sandbox.h"

char *label_write(const SandboxRecord *record);
/* The label is untrusted, and can give the record nothing that its tenant could not ask for. */
bool label_apply(SandboxRecord *record, const char *label, GError **error);
