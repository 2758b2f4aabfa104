/* The installation's certificate authority, which lets the gateway stand in for the hosts that secrets are
 * bound to. Only sandboxes trust it. */
#pragma once

#include "lib/error.h"

#include <openssl/types.h>

typedef struct Authority Authority;

/* A new authority as PEM: its certificate, then its private key. */
char *authority_generate(void);
/* The first part of that text. */
char *authority_certificate(const char *pem);

Authority *authority_load(const char *pem, GError **error);
void authority_free(Authority *authority);

/* The server's side of a TLS connection, with a certificate for a normalized host. It speaks HTTP/1.1. */
SSL *authority_impersonate(const Authority *authority, const char *host);
