/* Encryption at rest and derived tokens, under one installation key. */
#pragma once

#include "lib/error.h"

typedef struct {
    uint8_t bytes[32];
} Key;

/* From the base64 of exactly 32 bytes. */
bool key_parse(const char *base64, Key *out, GError **error);

/* HMAC-SHA-256 of `purpose` and `subject`; the second as base64url. */
Key key_derive(const Key *key, const char *purpose, const char *subject);
char *key_derive_token(const Key *key, const char *purpose, const char *subject);

/* AES-256-GCM, as base64. `context` names the value's owner and place: it opens under no other. */
char *key_seal(const Key *key, const char *context, const char *plain);
char *key_open(const Key *key, const char *context, const char *sealed, GError **error);
