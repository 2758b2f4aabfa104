/* Who is calling, and for how long that holds. */
#pragma once

#include "core/tenant.h"

/* Each may do all that the ones before it may. */
typedef enum {
    ROLE_READER, /* only keys and tokens */
    ROLE_MEMBER,
    ROLE_ADMIN,    /* of its tenant */
    ROLE_OPERATOR, /* of the installation */
} Role;

/* A user's role, and the same as the scope of a key or token. */
extern const char *const ROLE_NAMES[];
extern const char *const SCOPE_NAMES[];

/* How a caller got in. The first three are stored: see core/passes.h. */
typedef enum {
    PASS_KEY,
    PASS_LOGIN,
    PASS_TOKEN,   /* for one sandbox */
    PASS_SETTING, /* an entry of SANDBOXD_API_TOKENS */
    PASS_AUTH_OFF,
} PassKind;

extern const char *const PASS_KINDS[];

/* Counted, and never changed once it has been shared. What does not apply is NULL or 0. */
typedef struct {
    char *tenant;      /* the one that it acts on */
    char *home_tenant; /* its own, which differs only for the operator */
    Role role;
    PassKind kind;
    char *pass_id;
    char *pass_name;
    char *setting_hash; /* of its entry in SANDBOXD_API_TOKENS */
    char *user_id;
    char *username;
    char *sandbox_id; /* the only one that it may touch */
    int64_t expires_at;
} Principal;

extern const Module AUTH_MODULE;

Principal *principal_ref(const Principal *principal);
void principal_unref(Principal *principal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Principal, principal_unref)

static inline bool principal_acts_for_another(const Principal *principal)
{
    return !str_equal(principal->tenant, principal->home_tenant);
}

bool auth_enabled(void);
/* Takes SANDBOXD_API_TOKENS anew, and ends the streams of tokens that have left it. */
bool auth_reload(GError **error);
/* Whether SANDBOXD_API_TOKENS names the tenant. */
bool auth_setting_names(const char *tenant);
char *auth_hash_secret(const char *secret);

/* The holder of a key, login or token; ERROR_UNAUTHORIZED if it is unknown or has expired. The caller must
 * check that its kind suits the way that it came, and then call auth_validate or auth_admit. */
Principal *auth_identify(const char *secret, GError **error);
/* Whoever calls while authentication is off. */
Principal *auth_local_operator(void);

/* Refuses a tenant that is not active. With `act_for`, which is for the operator alone, it changes `tenant`.
 */
bool auth_admit(Principal *principal, const char *act_for, GError **error);

/* Whether it would be let in again now, with no less a role. */
bool auth_validate(const Principal *principal, GError **error);
/* Calls `done`, always with an error, once that is no longer so: it expired, was revoked or demoted, or its
 * tenant was suspended or deleted. */
Call *auth_watch(const Principal *principal, DoneFn *done, void *data);
/* For whoever takes something away from one of the tenant's passes or users. */
void auth_recheck(const char *tenant);
/* Called by auth_recheck, for as long as the process lasts. */
void auth_observe(TenantObserver *observer);
