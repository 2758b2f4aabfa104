/* What a sandbox runs in, and who may have what. A record's `environment` is NULL for the default, or has
 * some of:
 *
 *   root, nix                   true
 *   image                       the name that was asked for, or that of the image built from `dockerfile`
 *   image_id                    what that build gave
 *   dockerfile, devcontainer    paths in the app directory
 *   setup, ignored              as in core/devcontainer.h; `setup` also has an `id`
 */
#pragma once

#include "core/transition.h"

extern const Module ENVIRONMENT_MODULE;

/* Applies `profile`, `nix` and `image`, those present, to *environment, and checks the result. A null image
 * is the default one. */
bool environment_apply(cJSON **environment, const SandboxRecord *record, const cJSON *fields, GError **error);
/* Whether the record's sandbox may have it, and the runtime can give it. */
bool environment_check(const cJSON *environment, const SandboxRecord *record, GError **error);

/* Stops a sandbox that has root although its tenant may not. */
void environment_enforce_grant(Sandbox *sandbox);

bool environment_may_build(const char *tenant, GError **error);
bool environment_may_name(const char *tenant, const char *image, GError **error);
/* For a build with this digest of its inputs. No other tenant can work it out. */
char *environment_built_name(const char *tenant, const char *digest);

/* Whether a member of the warm pool will do. */
bool environment_is_default(const SandboxRecord *record);

/* Steps of a wake, after which environment_fill completes what the runtime is told. */
StepFn step_check_environment, step_find_image, step_find_layers;
void environment_fill(const Sandbox *sandbox, InstanceSpec *spec);

/* What the tenant can choose from, in the API's form. */
cJSON *environment_choices(const char *tenant);
