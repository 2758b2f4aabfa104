/* Tokens for git hosts. Results are in the API's form, and never hold the token. */
#pragma once

#include "core/core.h"
#include "store/git.h"

cJSON *git_credential_create(const char *tenant, const cJSON *fields, GError **error);
cJSON *git_credentials_list(const char *tenant, GError **error);

/* The Authorization header for a valid URL. ERROR_NOT_FOUND without the credential, and ERROR_INVALID if it
 * is for another host. */
char *git_credential_header(const char *tenant, const char *id, const char *url, GError **error);
