/* Reads the keys and scalars of one JSON object as it passes in pieces, in fixed memory. It refuses whatever
 * is not made of JSON's tokens, but leaves their grammar to the real recipient. */
#pragma once

#include "lib/base.h"

#define SCAN_TEXT_BYTES 256
#define SCAN_KEY_BYTES 40
#define SCAN_LEVELS 4

typedef enum {
    TOKEN_KEY,
    TOKEN_STRING,
    TOKEN_LITERAL, /* a number, true, false or null */
} TokenKind;

typedef struct JsonScan JsonScan;
typedef void TokenFn(void *data, const JsonScan *scan, TokenKind kind);

/* Zero-initialise it for each object. */
struct JsonScan {
    bool complete;
    bool broken;

    /* About the token. Strings are as they were written, without their quotes. */
    char text[SCAN_TEXT_BYTES];             /* its start */
    size_t length;                          /* of all of it */
    size_t depth;                           /* 1 for a member of the object itself */
    char path[SCAN_LEVELS][SCAN_KEY_BYTES]; /* the outer keys that lead to it; "" for an array's item */
    char key[SCAN_KEY_BYTES];               /* the last of all those keys */

    int state;
};

/* Returns how many bytes it took: all, unless the object has ended, with the last one taken, or is broken. */
size_t json_scan_feed(JsonScan *scan, const char *bytes, size_t length, TokenFn *on_token, void *data);

/* The token as a count of at most a billion, or 0. */
int64_t json_scan_count(const JsonScan *scan);
