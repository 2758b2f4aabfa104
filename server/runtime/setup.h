/* What the Docker runtime knows of its surroundings: its settings, and what the engine told it. */
#pragma once

#include "lib/wire.h"
#include "runtime/runtime.h"
#include "runtime/subnet.h"

#define LABEL_MANAGED "sandboxd.managed"
#define LABEL_INSTALLATION "sandboxd.installation"
#define LABEL_ROUTE_KEY "sandboxd.route-key"
#define LABEL_ID "sandboxd.id"
#define LABEL_ADDRESS "sandboxd.address"
#define LABEL_CONFIGURATION "sandboxd.configuration"

typedef struct {
    const RuntimeConfig *config;
    const RuntimeHandler *handler;

    /* From the environment. */
    const char *socket_path;
    const char *network;
    const char *oci_runtime; /* NULL for the engine's default */
    const char *route_key;   /* NULL if Traefik asks for none */
    bool host_userns;
    Subnet wanted_subnet; /* bits is 0 if the choice is ours */
    GStrv resolvers;
    GStrv middlewares; /* each with its provider */
    int64_t max_open_files;
    int64_t max_user_processes;

    /* From the engine, at each connection. */
    int api_minor;
    bool is_podman;
    char *root_dir;
    uid_t root_uid; /* the host's ids for a container's root; 0 without remapping */
    gid_t root_gid;
    char *network_id;
    Subnet subnet;
} DockerSetup;

extern DockerSetup docker;

bool setup_read_settings(GError **error);
/* Takes in the engine's reply to GET /info. */
bool setup_read_info(const cJSON *info, GError **error);
