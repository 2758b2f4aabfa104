#pragma once

#include "guest/http.h"

/* Joins a WebSocket to the desktop's VNC server. */
HandlerFn viewer_attach;
