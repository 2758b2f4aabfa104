/* The settings that change without a restart: tokens, and what lets visitors into private previews. Where
 * SANDBOXD_ENV_FILE names the settings file, they come from there at start too. A container keeps the
 * environment that it was made with, so a restart would otherwise bring back a revoked token. */
#pragma once

#include "core/core.h"

extern const Module RELOAD_MODULE;

/* Reads the file again, and applies all of those settings or none. */
bool reload_settings(GError **error);
