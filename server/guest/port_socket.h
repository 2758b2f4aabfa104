#pragma once

#include "guest/http.h"

/* Accepts the request's WebSocket, and passes bytes between it and `fd`, which it takes. The text message
 * {"eof":true} stands for a half-close. */
void port_socket_join(Request *req, int fd);
