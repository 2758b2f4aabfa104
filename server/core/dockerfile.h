/* Which images a tenant may name, in a request or in a Dockerfile. The engine finds an image by the first
 * digits of its id too, so names that could be ids are refused with those of other tenants' builds. */
#pragma once

#include "lib/json.h"

/* Begins the repository of each tenant's builds. */
#define BUILT_IMAGE_PREFIX "sandboxd-custom-"

bool image_name_check(const char *name, GError **error);

/* Checks every image that the text builds on or copies from. `args` may be NULL. */
bool dockerfile_check(const char *text, const cJSON *args, GError **error);
