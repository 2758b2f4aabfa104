/* Tells a WebSocket's messages from its heartbeats: control frames, and the JSON pings of dev servers. */
#pragma once

#include "lib/base.h"

#define FRAME_PREFIX_BYTES 15

/* Follows one direction of a WebSocket. Zero-initialise it. */
typedef struct {
    uint8_t header[14];
    uint8_t prefix[FRAME_PREFIX_BYTES];
    uint8_t header_length;
    uint8_t prefix_length;
    enum {
        FRAME_HEADER,
        FRAME_UNDECIDED,
        FRAME_REAL,
        FRAME_HEARTBEAT,
    } state;
    uint64_t left;
} FrameScan;

/* Whether these bytes hold part of a real message. */
bool frames_scan(FrameScan *scan, const char *bytes, size_t length);
