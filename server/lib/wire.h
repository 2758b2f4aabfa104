/* Numbers and paths that the control plane, the gateway and the guest agree on. */
#pragma once

/* Above Linux's default range of ephemeral ports, and of no interest to dev servers. */
#define GUEST_PORT 61000
#define GUEST_TOKEN_VARIABLE "SANDBOXD_GUEST_TOKEN"
/* Where the data directory's guest/ folder is mounted in each sandbox. */
#define GUEST_MOUNT "/.sandboxd"
#define LAYERS_FOLDER "layers"
#define LAYERS_MOUNT GUEST_MOUNT "/" LAYERS_FOLDER
/* In that folder: the installation's certificate authority, alone and after the system's. */
#define AUTHORITY_FILE "ca.pem"
#define AUTHORITY_BUNDLE_FILE "ca-bundle.pem"
#define SUDO_FOLDER GUEST_MOUNT "/current/bin"
/* Set by the launcher in a sandbox that has the root profile. */
#define ROOT_PROFILE_VARIABLE "SANDBOXD_ROOT"
/* The launcher's option, followed by each mounted path of the host and its device and inode in this format.
 * If another file is mounted there, the launcher exits with this status. */
#define MOUNTS_OPTION "--mounts"
#define INODE_FORMAT "%u:%u:%llu"
#define EXIT_WRONG_MOUNT 78
/* The guest's PATH, for login shells, whose /etc/profile resets theirs. */
#define PATH_VARIABLE "SANDBOXD_PATH"
/* In a home; see runtime/system_folder.h. */
#define SYSTEM_FOLDER ".sandboxd-system"
/* How much input the client of GET /run may send ahead of what the command has taken. */
#define RUN_WINDOW_BYTES (1 << 20)
/* The text message that ends one direction of that socket, or of a port's. */
#define EOF_MESSAGE "{\"eof\":true}"

#define BRIDGE_NAME "sbxd0"
/* Starts what a sandbox holds in place of a secret that is bound to hosts. */
#define SECRET_PLACEHOLDER_PREFIX "sandboxd_secret_"
/* Starts the gateway's message when a git host wants another login. */
#define GIT_ACCESS_DENIED "access denied"

#define SANDBOX_UID 1000
#define SANDBOX_HOME "/home/sandbox"
/* Where a release has its app's production data. */
#define DATA_MOUNT "/data"

#define DEFAULT_DATA_DIR "/var/lib/sandboxd"
#define DEFAULT_GATEWAY_BIND "127.0.0.1:9091"
#define GATEWAY_UID 65534
#define LINK_TOKEN_VARIABLE "SANDBOXD_LINK_TOKEN"
/* These are in the data directory. */
#define LINK_SOCKET "run/link.sock"
#define LINK_TOKEN_FILE "run/link.token"
/* Where a gateway that exits leaves the usage that was not acknowledged. */
#define USAGE_SPOOL "run/usage"
