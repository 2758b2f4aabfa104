/* The client's side of the Agent Client Protocol: JSON-RPC 2.0, one message a line, over an agent's stdin
 * and stdout. Lines that are not JSON are skipped, since agents print banners and warnings there too. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"

#define ACP_MAX_MESSAGE_BYTES (32 * MIB)

typedef struct Acp Acp;

/* Any function here may be called from a callback. */
typedef struct {
    void (*on_notification)(void *data, const char *method, const cJSON *params);
    /* True promises an acp_reply with a copy of `id`; false answers "method not found". */
    bool (*on_request)(void *data, const cJSON *id, const char *method, const cJSON *params);
    /* The agent sent too long a line or stopped reading. Nothing more is read. */
    void (*on_broken)(void *data, const GError *error);
} AcpHandler;

/* The agent's own refusal is ERROR_INTERNAL with its message. */
typedef void AcpDoneFn(void *data, const cJSON *result, const GError *error);

/* Takes both descriptors. `handler` must outlive the connection. */
Acp *acp_new(int to_agent, int from_agent, const AcpHandler *handler, void *data);
/* Closes the agent's stdin, fails the calls still waiting with `error`, and frees the connection. */
void acp_close(Acp *acp, const GError *error);

/* These take `params` and `result`. */
Call *acp_call(Acp *acp, const char *method, cJSON *params, AcpDoneFn *done, void *data);
void acp_notify(Acp *acp, const char *method, cJSON *params);
void acp_reply(Acp *acp, const cJSON *id, cJSON *result);
