/* Tells real traffic from what an open tab sends by itself. */
#pragma once

#include "lib/relay_message.h"

typedef enum {
    TRAFFIC_REAL,
    TRAFFIC_VITE_SOCKET, /* opened once by a page that has just loaded; nothing on it counts */
    TRAFFIC_RECONNECT,   /* a hot-reload socket or stream that its page opens again and again */
    TRAFFIC_POLL,        /* asks whether the dev server is back */
    TRAFFIC_FETCH_POLL,  /* the same from Vite 5, which takes any response for a yes */
} TrafficKind;

TrafficKind heartbeat_classify(const Head *request);

/* Follows a stream of server-sent events. Zero-initialise it. */
typedef struct {
    bool in_line;
    bool in_comment;
} EventScan;

/* Whether these bytes hold more than comments and empty lines. */
bool heartbeat_scan_events(EventScan *scan, const char *bytes, size_t length);
