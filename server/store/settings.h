/* Named JSON values of the whole installation. */
#pragma once

#include "store/store.h"

/* An object of them all. */
cJSON *store_load_settings(GError **error);
bool store_save_setting(const char *name, const cJSON *value, GError **error);
