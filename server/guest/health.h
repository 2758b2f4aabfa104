/* Asks the web process's health path: often while it starts, then only on demand. */
#pragma once

#include "lib/base.h"

/* Forgets what is known and turns to this port (0 for none). With `expected`, it keeps asking until the
 * answer is good. `on_result` runs after each try. */
void health_follow(int port, const char *path, bool expected, void (*on_result)(void));

/* Asks again if the last answer is some seconds old. */
void health_refresh(void);
/* Asks again now. Until the result is in, health_is_stale. */
void health_recheck(void);
bool health_is_stale(void);

/* The last answer had a status of 2xx or 3xx. */
bool health_is_good(void);
bool health_was_ever_good(void);
/* 0 for no answer. */
int health_http_status(void);
int64_t health_checked_at_ms(void);

/* Whether a listener on this port may not be the app's server yet. Vite, for one, opens and closes the port
 * to see if it is free, and a request sent in that moment would be lost. */
bool health_is_booting(int port);
