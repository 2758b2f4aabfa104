/* Tells what a client speaks from the first bytes that it sends. */
#pragma once

#include "lib/base.h"

typedef enum {
    HELLO_PARTIAL, /* more bytes are needed */
    HELLO_TLS,
    HELLO_BROKEN, /* it begins as TLS, but is no ClientHello that we can read */
    HELLO_HTTP,
    HELLO_OTHER,
} HelloKind;

/* `length` is at least 1. For TLS, *name gets the normalized server name if there is one. */
HelloKind hello_read(const char *bytes, size_t length, char **name);
