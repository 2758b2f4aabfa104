/* Random ids and tokens. */
#pragma once

#include "lib/base.h"

#define ID_LENGTH 26

/* A ULID in upper case. */
typedef struct {
    char text[ID_LENGTH + 1];
} Id;

/* All 80 random bits are drawn anew each time, so one id tells nothing of the next. */
Id id_new(void);

/* Accepts either letter case. */
bool id_parse(const char *text, size_t length, Id *out);

void random_fill(void *buffer, size_t length);

/* Base64url without padding. */
char *base64url_encode(const void *bytes, size_t length);
uint8_t *base64url_decode(const char *text, size_t length, size_t *size);

/* `prefix` and 32 random bytes as 43 base64url characters. */
char *token_new(const char *prefix);

/* Compares in time that does not depend on where the two differ. NULL equals nothing. */
bool token_equal(const char *given, const char *expected);
