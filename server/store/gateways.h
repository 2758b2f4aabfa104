#pragma once

#include "store/store.h"

/* Notes a gateway's report; *is_new says whether it had not been noted before. */
bool store_note_report(const char *instance, int64_t seq, bool *is_new, GError **error);
bool store_forget_gateways(int64_t silent_since_ms, GError **error);
