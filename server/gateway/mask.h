/* Overwrites a secret with asterisks in bytes that arrive in pieces. */
#pragma once

#include "lib/base.h"

/* Zero-initialise it and set the secret, which it borrows. */
typedef struct {
    const char *secret;
    size_t held; /* the last piece ended in this many bytes of the secret's start */
} Mask;

/* Appends the piece to `out`, except for an end that may begin the secret. A length of 0 ends the stream. */
void mask_feed(Mask *mask, const char *bytes, size_t length, GString *out);
