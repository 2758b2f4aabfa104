/* What the engine is told to make for an instance. */
#pragma once

#include "runtime/runtime.h"

/* Any neighbour can learn a container's name through DNS, so it is a hash of the id and the installation. */
char *blueprint_name(const char *id);

/* The body of POST /containers/create. Its LABEL_CONFIGURATION is a hash of all but the limits, which can
 * change in place. */
cJSON *blueprint_new(const InstanceSpec *spec, uint32_t ip);

void blueprint_add_bind(cJSON *mounts, const char *source, const char *target, bool read_only);

/* Adds the limits to a HostConfig, or to the body of an update. */
void blueprint_add_limits(cJSON *resources, const Limits *limits);
/* The body of an update in Podman's own API. */
cJSON *blueprint_oci_limits(const Limits *limits);
bool blueprint_has_limits(const cJSON *resources, const Limits *limits);
