/* Claims the data directory, and opens the key and the database in it. */
#pragma once

#include "core/core.h"

extern const Module DATA_DIR_MODULE;
