/* The data directory's guest/ folder, which every sandbox mounts. It holds each recent version of the guest
 * under its hash, so running guests keep their files across an upgrade. */
#pragma once

#include "runtime/runtime.h"

#define BUNDLE_CURRENT "current"
#define BUNDLE_LAUNCHER "sandboxd-launch"
#define BUNDLE_RESOLVERS "resolv.conf"
#define BUNDLE_PROFILE "profile.sh"

/* Copies the guest from where it is installed beside this program, and makes it the current one. */
bool bundle_install(GError **error);
/* An /etc/passwd that names this user of the host, whom the image does not know, and where it lies. */
bool bundle_write_passwd(HostUser user, GError **error);
char *bundle_passwd_path(HostUser user);
/* Of a file in the folder or, with NULL, of the folder. */
char *bundle_path(const char *name);
