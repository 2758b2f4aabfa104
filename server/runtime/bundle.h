/* The data directory's guest/ folder, which every sandbox mounts. It holds each recent version of the guest
 * under its hash, so running guests keep their files across an upgrade. */
#pragma once

#include "lib/error.h"

#define BUNDLE_CURRENT "current"
#define BUNDLE_LAUNCHER "sandboxd-launch"
#define BUNDLE_RESOLVERS "resolv.conf"

/* Copies the guest from where it is installed beside this program, and makes it the current one. */
bool bundle_install(GError **error);
/* Of a file in the folder or, with NULL, of the folder. */
char *bundle_path(const char *name);
