/* Heavy programs that are not in the default image. A layer is built once, on first use, and is then a
 * read-only folder under LAYERS_MOUNT in every sandbox, running ones too. */
#pragma once

#include "core/core.h"

extern const Module LAYERS_MODULE;

/* Whether layer_ensure has succeeded since this process began. */
bool layer_is_ready(const char *name);

/* Builds the layer unless its folder is up to date, which can take minutes. Callers share one build, and a
 * cancel only drops the callback, which may be NULL. */
Call *layer_ensure(const char *name, DoneFn *done, void *data);

/* In the API's form. */
cJSON *layers_describe(void);
