/* Keeps the installation's certificate authority, and has sandboxes trust it. */
#pragma once

#include "core/core.h"

extern const Module TRUST_MODULE;

/* Adds the variables by which programs find its certificate, unless `env` has them. */
void trust_add_env(cJSON *env);
/* The authority's certificate, as PEM. */
const char *trust_certificate(void);
