/* The control plane's settings from the environment; .env.example explains each. Modules with settings of
 * their own read them in their `check` (see core/core.c). Those that the API can change are in
 * core/settings.h. */
#pragma once

#include "lib/hosts.h"
#include "lib/reach.h"

typedef struct {
    const char *data_dir;
    const char *api_bind;
    Address api_address;
    const char *gateway_bind;
    const char *image;
    Hosts hosts;
    bool console;
    Reach reach;
    GStrv trusted_proxies;
    int64_t egress_port;
    double wake_timeout_s;
} Config;

extern Config config;

bool config_load(GError **error);

/* A path in the data directory. */
char *config_path(const char *relative);

/* Whether sandboxd may call this address for a tenant; for HttpRequest.allow_address. */
bool config_allows_address(const Address *address);
