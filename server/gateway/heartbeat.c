#include "gateway/heartbeat.h"

static bool path_ends_with(const char *target, const char *end)
{
    size_t length = strcspn(target, "?");

    return length >= strlen(end) && memcmp(target + length - strlen(end), end, strlen(end)) == 0;
}

TrafficKind heartbeat_classify(const Head *request)
{
    if (path_ends_with(request->target, "/_next/hmr") ||
        path_ends_with(request->target, "/_next/webpack-hmr") ||
        path_ends_with(request->target, "/__webpack_hmr"))
        return TRAFFIC_RECONNECT;
    if (!request->upgrade)
        return str_equal(head_get(request, "accept"), "text/x-vite-ping") ? TRAFFIC_FETCH_POLL : TRAFFIC_REAL;

    const char *protocol = head_get(request, "sec-websocket-protocol");
    if (str_equal(protocol, "vite-ping"))
        return TRAFFIC_POLL;
    return str_equal(protocol, "vite-hmr") ? TRAFFIC_VITE_SOCKET : TRAFFIC_REAL;
}

bool heartbeat_scan_events(EventScan *scan, const char *bytes, size_t length)
{
    bool real = false;

    for (size_t i = 0; i < length; i++) {
        if (!scan->in_line)
            scan->in_comment = bytes[i] == ':';
        scan->in_line = bytes[i] != '\n' && bytes[i] != '\r';
        real |= scan->in_line && !scan->in_comment;
    }
    return real;
}
