/* The app directory's sandbox.yaml. */
#pragma once

#include "lib/manifest.h"

/* Never NULL: a file that cannot be read is an invalid one. `copy`, if not NULL, gets its text. */
Manifest *manifest_file_load(GString *copy);

/* Calls `on_change` a moment after the file, or the app directory as a whole, may have changed. */
void manifest_file_watch(void (*on_change)(void));
