/* Bounds what connections can make h2o hold. It reads a whole request, body included, before any handler, and
 * so before authentication. */
#pragma once

#include "api/exchange.h"

/* Whether there is room for another connection, if need be at the cost of the longest idle one. */
bool intake_make_room(void);
/* Until the socket closes. It takes the socket's on_close. */
void intake_track(h2o_socket_t *socket);
/* h2o has had a turn, and may have read something. */
void intake_note_traffic(void);

/* A handler has the connection's request, until intake_resume. */
void intake_hand_over(h2o_socket_t *socket, const Exchange *exchange);
void intake_resume(h2o_socket_t *socket);
