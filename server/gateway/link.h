/* The connection to the control plane. docs/gateway-link.md has the messages. */
#pragma once

#include "lib/json.h"
#include "lib/net.h"

bool link_read_settings(GError **error);
/* Turns an address that the control plane listens on into one that reaches it from here. */
void link_locate(Address *address);

/* Connects, says hello, calls `on_open`, and does so again whenever the link breaks. */
void link_start(const char *data_dir, void (*on_open)(void), void (*on_message)(const cJSON *message));
bool link_is_up(void);

cJSON *link_message(const char *type);
/* Dropped while the link is down. */
void link_send(const cJSON *message);
