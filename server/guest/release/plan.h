#pragma once

#include "guest/detect/project.h"
#include "lib/manifest.h"
#include "lib/wire.h"

/* serve.mjs, in the guest's bundle. The static recipe names it too. */
#define RELEASE_FILE_SERVER GUEST_MOUNT "/current/serve.mjs"

/* Fills in what the `release` section leaves out of `build`, and of `command` or `folder`, from what the web
 * process runs. Fails, saying what to write in the section, rather than choose a development server. The
 * manifest must have a web process. */
bool release_plan(Manifest *manifest, const Project *project, GError **error);
