/* A release is a sandbox whose home is a built copy of an app's, and has that sandbox's id. All of an app's
 * releases mount one volume of production data. The live one has the app's host names; the others are
 * stopped, with no port exposed. */
#pragma once

#include "core/apps.h"
#include "core/transition.h"
#include "store/releases.h"

extern const Module RELEASES_MODULE;

/* These are borrowed, or NULL. */
Sandbox *release_find(const cJSON *app, const char *id);
Sandbox *release_live(const cJSON *app);

/* Newest first, in the API's form. */
cJSON *releases_list(const cJSON *app, GError **error);
char *release_url(const cJSON *app);

/* Moves the app's host names to a release that passed its health check or, with NULL, to none. The one that
 * was live finishes its requests and stops. */
bool release_go_live(const cJSON *app, Sandbox *next, GError **error);
/* Stops a release once it is quiet, unless it has become live or is held by then. */
void release_retire(Sandbox *sandbox);

/* The data volume's name for a release; else NULL. */
char *release_data_volume(const SandboxRecord *record);
StepFn step_create_release_data;
