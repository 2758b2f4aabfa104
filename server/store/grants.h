/* Grants of access to private previews. A row has the table's columns. */
#pragma once

#include "store/store.h"

/* If the grant is there already, it keeps the later expiry. */
bool store_put_grant(const cJSON *row, GError **error);

/* Those in force, newest first. One that an operator of another tenant holds lasts while they are one. */
cJSON *store_list_grants(const char *tenant, const char *sandbox_id, int64_t now, GError **error);
/* Rows of {sandbox_id}, of every tenant, for start-up. */
cJSON *store_list_granted_sandboxes(GError **error);

bool store_delete_link(const char *tenant, const char *sandbox_id, const char *id, GError **error);
bool store_delete_grants(const char *tenant, const char *sandbox_id, GError **error);
/* Every tenant's. */
bool store_delete_expired_grants(int64_t now, GError **error);
