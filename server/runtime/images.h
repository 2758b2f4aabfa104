/* Images other than the default one: finding, pulling, building and pruning. runtime.h has the contracts. */
#pragma once

#include "runtime/runtime.h"

Call *image_ensure(const ImageSpec *spec, ImageFn *done, void *data);
Call *image_prune(const char *prefix, const char *const *keep, int64_t before_ms, DoneFn *done, void *data);
