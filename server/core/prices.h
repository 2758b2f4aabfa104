/* What models cost: the built-in table, and the operator's edits on top. */
#pragma once

#include "core/core.h"

extern const Module PRICES_MODULE;

/* By model. Those that the operator set have `edited`. */
cJSON *prices_all(void);
/* Applies {"prices": {model: price}}, all of it or nothing. A null takes an edit back. */
bool prices_edit(const cJSON *fields, GError **error);
