/* Layers, as folders beside the guest: built as images, then copied out. runtime.h has the contract. */
#pragma once

#include "runtime/runtime.h"

Call *layer_install(const LayerSpec *spec, DoneFn *done, void *data);
