#include "lib/frames.h"

#include <string.h>

#define FINAL_TEXT_FRAME 0x81
#define CONTROL_BIT 0x08
#define MASK_BIT 0x80
#define LENGTH_16 126
#define LENGTH_64 127

static size_t length_bytes(const FrameScan *scan)
{
    int length = scan->header[1] & ~MASK_BIT;

    return length == LENGTH_64 ? 8 : length == LENGTH_16 ? 2 : 0;
}

static void read_header_byte(FrameScan *scan, uint8_t byte)
{
    scan->header[scan->header_length++] = byte;
    if (scan->header_length < 2 ||
        scan->header_length < 2 + length_bytes(scan) + (scan->header[1] & MASK_BIT ? 4 : 0))
        return;

    scan->left = length_bytes(scan) ? 0 : scan->header[1] & ~MASK_BIT;
    for (size_t i = 0; i < length_bytes(scan); i++)
        scan->left = scan->left << 8 | scan->header[2 + i];
    if (scan->header[0] & CONTROL_BIT)
        scan->state = FRAME_HEARTBEAT;
    else if (scan->header[0] == FINAL_TEXT_FRAME && scan->left >= FRAME_PREFIX_BYTES)
        scan->state = FRAME_UNDECIDED;
    else
        scan->state = FRAME_REAL;
}

static void read_prefix_byte(FrameScan *scan, uint8_t byte)
{
    static const char PINGS[][FRAME_PREFIX_BYTES + 1] = {"{\"type\":\"ping\"}", "{\"type\":\"pong\"}",
                                                         "{\"event\":\"ping\"", "{\"event\":\"pong\""};

    if (scan->header[1] & MASK_BIT)
        byte ^= scan->header[scan->header_length - 4 + scan->prefix_length % 4];
    scan->prefix[scan->prefix_length++] = byte;
    scan->left--;
    if (scan->prefix_length < FRAME_PREFIX_BYTES)
        return;
    scan->state = FRAME_REAL;
    for (size_t i = 0; i < G_N_ELEMENTS(PINGS); i++)
        if (memcmp(scan->prefix, PINGS[i], FRAME_PREFIX_BYTES) == 0)
            scan->state = FRAME_HEARTBEAT;
}

bool frames_scan(FrameScan *scan, const char *bytes, size_t length)
{
    bool real = false;

    for (size_t at = 0; at < length;) {
        if (scan->state == FRAME_HEADER) {
            read_header_byte(scan, (uint8_t)bytes[at++]);
        } else if (scan->state == FRAME_UNDECIDED) {
            read_prefix_byte(scan, (uint8_t)bytes[at++]);
        } else {
            size_t skipped = MIN(scan->left, length - at);

            at += skipped;
            scan->left -= skipped;
        }
        real |= scan->state == FRAME_REAL;
        if (scan->state != FRAME_HEADER && !scan->left)
            *scan = (FrameScan){0};
    }
    return real;
}
