/* The connected gateways, as a group to tell and to ask. core/link.c decides what is said. */
#pragma once

#include "core/core.h"

typedef struct Gateway Gateway;

typedef struct {
    void (*on_joined)(Gateway *gateway);
    void (*on_message)(Gateway *gateway, const char *type, const cJSON *message);
} GatewayHandler;

/* Reads the settings for gateways on other machines. */
bool gateways_check(GError **error);
bool gateways_listen(const GatewayHandler *handler, GError **error);

/* Whether a gateway is linked from this IP address. */
bool gateways_include(const Address *peer);

/* {"type": type} */
cJSON *message_new(const char *type);

/* Takes the message. With `only` NULL, it goes to every one. */
void gateways_send(Gateway *only, cJSON *message);

/* Takes the message, adds a `ref`, and is done when every gateway has answered with it or is gone. One that
 * takes longer than `timeout_s` is dropped, and gets the whole table again when it is back. An answer with
 * `busy` makes the result ERROR_CONFLICT. */
Call *gateways_ask(cJSON *message, double timeout_s, DoneFn *done, void *data);
