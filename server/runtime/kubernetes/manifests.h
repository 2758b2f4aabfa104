/* The pods and volume claims that we ask the cluster for. */
#pragma once

#include "runtime/runtime.h"

/* In a volume, the files are in this folder, so that its owner and mode are ours to choose. */
#define VOLUME_FOLDER "files"

/* These take a sandbox's id, or a volume's name. */
char *manifest_pod_name(const char *id);
char *manifest_claim_name(const char *volume);

cJSON *manifest_sandbox(const InstanceSpec *instance);
/* A guest with no volume. Policies treat it as a sandbox in public mode, or else leave it open. */
cJSON *manifest_probe(const char *name, const char *guest_token, bool as_sandbox);
/* Runs a shell script with no network, in the server's image. `node` may be NULL. */
cJSON *manifest_helper(const char *name, const char *script, const char *node);
/* `folder` is within the claim, or NULL for all of it. */
void manifest_mount(cJSON *pod, const char *claim, const char *folder, const char *path);

/* `source` is a claim to clone, or NULL. */
cJSON *manifest_claim(const char *claim, int64_t disk_mb, const char *source);

/* Patches. */
cJSON *manifest_egress_patch(EgressMode egress);
cJSON *manifest_limits_patch(const Limits *limits);
cJSON *manifest_disk_patch(int64_t disk_mb);

int64_t manifest_millicores(double cpus);
/* The object at a path of keys, made where it is missing. */
cJSON *manifest_at(cJSON *object, ...) G_GNUC_NULL_TERMINATED;
