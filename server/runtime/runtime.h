/* Where sandboxes run, behind one interface. An *instance* is a sandbox's container; a *volume* is a folder
 * tree that outlives instances. A sandbox's home is the volume named by its id.
 *
 * The caller runs one operation at a time per instance or volume. Operations are idempotent, copy their
 * arguments, have deadlines of their own, and fail with ERROR_UNAVAILABLE while the engine is away. `done`
 * may be NULL. A cancel drops the callback; what the engine was already told may still happen.
 *
 * A runtime leaves NULL what it cannot do, where a member is marked optional. */
#pragma once

#include "lib/call.h"
#include "lib/hosts.h"

typedef struct {
    double cpus;
    int64_t memory_mb;
    int64_t disk_mb;
} Limits;

typedef enum {
    EGRESS_PUBLIC,    /* any TCP or UDP to public addresses, and DNS */
    EGRESS_ALLOWLIST, /* the gateway's egress port alone, where named hosts are proxied */
    EGRESS_NONE,      /* the same port, where only models are proxied */
} EgressMode;

typedef struct {
    uid_t uid;
    gid_t gid;
} HostUser;

typedef struct {
    const char *id;
    const char *image;
    const char *guest_token;
    const char *authority;   /* AUTHORITY_FILE's text, for a runtime that cannot mount the data directory's */
    const char *data_volume; /* an existing one to mount at DATA_MOUNT, or NULL */
    Limits limits;
    EgressMode egress;
    const cJSON *mounts;     /* NULL, or {path, read_only, inode} of host paths to show at the same place */
    HostUser mount_user;     /* with mounts, whom the sandbox runs as */
    const char *oci_runtime; /* NULL for the installation's */
    /* Both need has_system_folder. With a key the instance has the root profile, and keeps its changes to the
     * image for as long as the key stays the same. */
    const char *root_key;
    bool nix_store;
} InstanceSpec;

/* Begins the name of every image that this server builds. */
#define OWN_IMAGE_PREFIX "sandboxd-"

/* Begins the name of a volume that is only a cache, of no use after a restart. */
#define STARTER_PREFIX "starter-"

typedef void ProgressFn(void *data, const char *text);
typedef void ImageFn(void *data, const char *id, const GError *error);

typedef struct {
    const char *name;
    ProgressFn *on_log; /* gets the call's `data`; may be NULL */
    /* How to get it if it is not there: by a pull, or from the text of a Dockerfile. */
    bool may_pull;
    const char *dockerfile;
    /* The rest is optional. */
    GBytes *context; /* a tar, with no .dockerignore at its top */
    const cJSON *args;
    const char *target;
    bool host_network;
} ImageSpec;

typedef struct {
    const char *name;
    const char *dockerfile;   /* it leaves the layer at LAYERS_MOUNT/<name> */
    const char *const *files; /* its context: names and texts in turn, NULL-terminated */
    const char *base;         /* its argument BASE */
    const char *proxy;        /* may be NULL */
} LayerSpec;

typedef enum {
    INSTANCE_ABSENT,
    INSTANCE_STOPPED,
    INSTANCE_PAUSED,
    INSTANCE_RUNNING,
} InstanceState;

typedef struct {
    int64_t memory_bytes; /* in use, without reclaimable file cache */
    int64_t swap_bytes;
    int64_t cpu_usec; /* since the instance started */
    int64_t pids;
    int64_t oom_kills;
} InstanceUsage;

typedef struct {
    int64_t total_mb;
    int64_t available_mb;
    int64_t swap_free_mb;
} HostMemory;

typedef struct {
    const char *installation;         /* labels this installation's containers; no others are touched */
    const char *data_dir;             /* the same path on the host and for this process */
    const char *gateway_url;          /* what Traefik forwards to */
    const char *const *private_allow; /* ranges that sandboxes in public mode may reach all the same */
    int egress_port;
    Hosts hosts;
    /* The limit of a volume that the runtime finds rather than makes; 0 if there is none. */
    int64_t (*disk_mb_of)(const char *volume);
} RuntimeConfig;

typedef struct {
    /* At start and after each reconnection: network and firewall are in place. `states` maps the id of each
     * instance that exists to its InstanceState (GINT_TO_POINTER). */
    void (*on_ready)(GHashTable *states);
    /* The engine is away; the runtime keeps trying to reach it. */
    void (*on_lost)(const GError *error);
    /* Something happened to an instance, perhaps through our own call and perhaps a while ago: ask `state`.
     */
    void (*on_change)(const char *id);
    /* Where disk limits are not hard: the instance's home is over its limit and growing. */
    void (*on_disk_exceeded)(const char *id);
} RuntimeHandler;

/* Why an instance that should run does not. */
typedef struct {
    const char *reason; /* static; it completes "stopped: ..." */
    bool displaced;     /* through no fault of its own, and it can start again at once */
} InstanceEnd;

typedef void StateFn(void *data, InstanceState state, const GError *error);
typedef void UsageFn(void *data, const InstanceUsage *usage, const GError *error);
typedef void SizeFn(void *data, int64_t bytes, const GError *error);
typedef void LabelFn(void *data, const char *label, const GError *error);
typedef void DescribeFn(void *data, const cJSON *description, const GError *error);

typedef struct {
    const char *name;
    /* Copying or measuring a volume takes seconds, longer than filling a new home does. */
    bool slow_copies;
    /* It may be slow or impossible to change a volume's limit, or to lower a running instance's memory. */
    bool stiff_limits;
    bool has_host_mounts; /* it honours InstanceSpec.mounts */

    /* Reads its own settings from the environment, and nothing else. */
    bool (*check_settings)(GError **error);
    /* Installs the guest bundle, writes the edge's configuration and begins to connect. Both arguments live
     * as long as the process. */
    bool (*open)(const RuntimeConfig *config, const RuntimeHandler *handler, GError **error);

    /* Optional. Adds to the settings' `capabilities` what depends on the runtime's surroundings. */
    void (*add_capabilities)(cJSON *capabilities);

    /* The rest, but for volume_delete, needs on_ready to have run once. */

    /* A runtime has either these two, or `address`.
     * Reserves an address for the id: `preferred` if that is usable and free, else a new one. Call it for
     * every known sandbox from on_ready, before starting any. The result is valid until `detach`. */
    const char *(*attach)(const char *id, const char *preferred, EgressMode egress, GError **error);
    void (*detach)(const char *id);
    /* Where each start brings another address, which may have been another instance's a moment ago: that of
     * a running instance, else NULL. Valid until the loop's next turn. */
    const char *(*address)(const char *id);
    /* The IP address at which sandboxes reach the gateway's egress port. */
    const char *(*egress_address)(void);
    /* Done when the firewall has it, for open connections too. */
    Call *(*set_egress)(const char *id, EgressMode egress, DoneFn *done, void *data);

    /* From any state to running. Creates the container, or replaces a stopped one whose image or
     * configuration is out of date. The home volume must exist. */
    Call *(*start)(const InstanceSpec *spec, DoneFn *done, void *data);
    /* These three are optional, together. The first two fail with ERROR_CONFLICT if the instance is stopped
     * or absent. */
    Call *(*pause)(const char *id, DoneFn *done, void *data);
    Call *(*resume)(const char *id, DoneFn *done, void *data);
    /* Moves a paused instance's memory to swap. It may overlap any other operation. */
    Call *(*page_out)(const char *id, DoneFn *done, void *data);
    /* From any state; the guest gets a few seconds to end its processes. */
    Call *(*stop)(const char *id, DoneFn *done, void *data);
    /* From any state, at once. The volume stays. */
    Call *(*remove)(const char *id, DoneFn *done, void *data);
    /* In any state; covers the home's disk limit too. */
    Call *(*set_limits)(const char *id, const Limits *limits, DoneFn *done, void *data);

    /* Reads, which may overlap any operation. */
    Call *(*state)(const char *id, StateFn *done, void *data);
    /* Optional. For an instance that `state` has just found stopped or absent. */
    InstanceEnd (*explain_end)(const char *id);
    /* Optional. ERROR_NOT_FOUND unless it is running or paused. */
    Call *(*usage)(const char *id, UsageFn *done, void *data);
    /* The API's `live_state`, with no secret in it; NULL if the instance is absent. */
    Call *(*describe)(const char *id, DescribeFn *done, void *data);
    /* Optional: without it, the engine decides what fits. Cheap enough for every create and wake. */
    bool (*host_memory)(HostMemory *out, GError **error);

    /* Makes an empty volume or, with `source`, a copy of that one; whole or not at all. An existing volume is
     * kept. A name is an id, or an id after a lower-case prefix and a dash. `disk_mb` 0 is no limit. A copy
     * of a running instance's home is of one moment; the caller runs nothing else on that instance meanwhile.
     */
    Call *(*volume_create)(const char *name, const char *source, int64_t disk_mb, DoneFn *done, void *data);
    /* Reports the bytes that it held. */
    Call *(*volume_delete)(const char *name, SizeFn *done, void *data);
    /* The bytes in it, shared with other volumes or not. Unless `fresh`, the last 30 s of writes may be
     * missing. */
    Call *(*volume_size)(const char *name, bool fresh, SizeFn *done, void *data);
    /* A volume as an archive of runtime/tarball.h, to a blocking socket and from a file. Both take `fd`, and
     * may be NULL. An import makes the volume, whole or not at all, of at most `disk_mb`. */
    Call *(*volume_export)(const char *name, const char *label, int fd, DoneFn *done, void *data);
    Call *(*volume_import)(const char *name, int fd, int64_t disk_mb, LabelFn *done, void *data);
    /* Where it lies on the host, for display. */
    char *(*volume_path)(const char *name);

    /* Has the edge pass these host names to the gateway, beside our own. It needs only `open`. */
    bool (*route_domains)(const char *const *names, GError **error);

    /* A runtime may lack any of these. */

    bool has_system_folder;
    /* Gives the id of an image with the same files and environment that is fit for an instance: it has no
     * volumes, and no labels that act. ERROR_NOT_FOUND if it is not there and the spec has no way to it. */
    Call *(*image_ensure)(const ImageSpec *spec, ImageFn *done, void *data);
    /* Removes images made before that time whose names have the prefix, but for those in `keep` or in use. */
    Call *(*image_prune)(const char *prefix, const char *const *keep, int64_t before_ms, DoneFn *done,
                         void *data);
    /* Makes the layer's folder up to date in every instance. A cancel only drops the callback. */
    Call *(*layer_install)(const LayerSpec *spec, DoneFn *done, void *data);
} Runtime;

extern const Runtime DOCKER_RUNTIME;
extern const Runtime KUBERNETES_RUNTIME;

/* The one that SANDBOXD_ENGINE names. */
const Runtime *runtime_choose(GError **error);
