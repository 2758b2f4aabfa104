/* Overwrites a secret with asterisks in bytes that arrive in pieces. */
#pragma once

#include "lib/base.h"

/* Zero-initialise it and set the secret, which it borrows. */
typedef struct {
    const char *secret;
    const char *stand_in; /* in place of the asterisks, or NULL; not with `slack` */
    /* So many of the secret's first bytes may be given away rather than held back, for a stream whose reader
     * waits for the end of a message. */
    size_t slack;
    size_t matched; /* the last piece ended in this many bytes of the secret's start, */
    size_t given;   /* of which these have been passed on */
    size_t *borders;
} Mask;

/* Appends the piece to `out`, except for an end that may begin the secret. A length of 0 ends the stream. */
void mask_feed(Mask *mask, const char *bytes, size_t length, GString *out);
void mask_clear(Mask *mask);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mask, mask_clear)
