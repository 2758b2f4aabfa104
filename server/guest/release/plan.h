#pragma once

#include "lib/manifest.h"

/* Fills in what the `release` section leaves out of `build`, and of `command` or `folder`, from what the web
 * process runs. `package` is the project's package.json, or NULL. The manifest must have a web process. */
void release_plan(Manifest *manifest, const cJSON *package);
