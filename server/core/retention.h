/* Deletes old events and audit entries, a few at a time. */
#pragma once

#include "core/core.h"

extern const Module RETENTION_MODULE;
