/* The engine's two long calls, a pull and a build, whose replies are a stream of progress messages. */
#pragma once

#include "runtime/runtime.h"

/* Builds the image if the spec has a Dockerfile, else pulls it. Both callbacks get `data`. A failure of the
 * work itself is ERROR_INVALID, with the end of its log. A cancel ends the work. */
Call *image_fetch(const ImageSpec *spec, DoneFn *done, void *data);

/* A build context from names and texts in turn, NULL-terminated. */
GBytes *image_context_new(const char *const *files);
