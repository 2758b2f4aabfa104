/* Who is calling. */
#pragma once

#include "core/tenant.h"

typedef enum {
    ROLE_MEMBER,
    ROLE_ADMIN,    /* of its tenant */
    ROLE_OPERATOR, /* of the installation */
} Role;

typedef struct {
    char *tenant;
    Role role;
} Principal;

extern const Module AUTH_MODULE;

bool auth_enabled(void);

/* `bearer` is NULL if the request carried none. */
Principal *auth_identify(const char *bearer, GError **error);
void principal_free(Principal *principal);
