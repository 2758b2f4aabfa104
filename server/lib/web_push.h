/* The cryptography of Web Push: messages as RFC 8291 encrypts them, and VAPID (RFC 8292). */
#pragma once

#include "lib/crypto.h"

#define PUSH_POINT_BYTES 65
#define PUSH_AUTH_BYTES 16
#define PUSH_SALT_BYTES 16
/* What fits in the 4096 bytes that every push service takes. */
#define PUSH_MAX_TEXT_BYTES 3993

/* A browser's keys. */
typedef struct {
    uint8_t point[PUSH_POINT_BYTES];
    uint8_t auth[PUSH_AUTH_BYTES];
} PushReceiver;

/* What is drawn at random for each message. */
typedef struct {
    Key private_key;
    uint8_t salt[PUSH_SALT_BYTES];
} PushSender;

/* From the `keys` of a PushSubscription's JSON. */
bool push_receiver_parse(const char *p256dh, const char *auth, PushReceiver *out, GError **error);
GBytes *push_encrypt(const PushReceiver *receiver, const PushSender *sender, const char *text);

/* The applicationServerKey, as base64url. */
char *vapid_public_key(const Key *private_key);
/* The value of the Authorization header. `audience` is the endpoint's origin. */
char *vapid_authorization(const Key *private_key, const char *audience, const char *contact);
