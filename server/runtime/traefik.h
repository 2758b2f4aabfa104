/* Traefik's routes: each container's labels, and the files in the data directory's traefik/ folder. Every
 * route leads to the gateway. */
#pragma once

#include "lib/json.h"

void traefik_add_labels(cJSON *labels, const char *id);
bool traefik_write_files(GError **error);
bool traefik_route_domains(const char *const *names, GError **error);
