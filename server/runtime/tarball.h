/* A folder tree as one tar.gz: first a label, which is text of the caller's, and then the tree under home/.
 * Both directions work by descriptor and follow no link. They block. */
#pragma once

#include "lib/wire.h"
#include "runtime/walk.h"

#define TARBALL_LABEL "snapshot.json"
#define TARBALL_TOP "home"
#define TARBALL_MAX_LABEL_BYTES (256 * KIB)
#define TARBALL_MAX_ENTRIES 2000000
/* Of the files' lengths together, holes included. */
#define TARBALL_MAX_LENGTH (INT64_C(16) << 40)

/* An overlay hides a lower folder with this attribute, and a lower file with the device 0:0. */
#define TARBALL_OPAQUE "trusted.overlay.opaque"

/* Each folder in here is a writable root, and belongs to the sandbox's root user. Only there do owners
 * travel, as the sandbox sees them. */
#define TARBALL_ROOTS SYSTEM_FOLDER "/root/"

/* Keeps modes, times, links, hard links, FIFOs, holes and those two marks. Nobody may change the tree
 * meanwhile. */
bool tarball_write(int top, const char *label, int out, GError **error);

typedef struct {
    uid_t uid; /* the sandbox user's, on the host */
    gid_t gid;
    int64_t max_bytes;
    int64_t block_bytes; /* the least that the filesystem spends on an entry */
    uid_t root_uid;
    gid_t root_gid;
} Unpacking;

/* Fills the empty folder `top`, which nobody else may change, from an untrusted archive, and returns the
 * label. No file gets a set-id bit. After a failure the caller deletes the folder. */
char *tarball_read(int in, int top, const Unpacking *unpacking, GError **error);
