#include "lib/crypto.h"

#include "lib/id.h"

#include <openssl/evp.h>
#include <string.h>

#define NONCE_BYTES 12
#define TAG_BYTES 16

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)

bool key_parse(const char *base64, Key *out, GError **error)
{
    size_t length = 0;
    g_autofree uint8_t *bytes = g_base64_decode(base64, &length);

    if (length != sizeof out->bytes)
        return FAIL(error, ERROR_INVALID, "must be the base64 of 32 bytes");
    memcpy(out->bytes, bytes, length);
    return true;
}

Key key_derive(const Key *key, const char *purpose, const char *subject)
{
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key->bytes, sizeof key->bytes);
    Key derived;
    size_t length = sizeof derived.bytes;

    g_hmac_update(hmac, (const uint8_t *)purpose, (gssize)strlen(purpose) + 1);
    g_hmac_update(hmac, (const uint8_t *)subject, -1);
    g_hmac_get_digest(hmac, derived.bytes, &length);
    return derived;
}

char *key_derive_token(const Key *key, const char *purpose, const char *subject)
{
    Key derived = key_derive(key, purpose, subject);

    return base64url_encode(derived.bytes, sizeof derived.bytes);
}

/* `box` is nonce, tag, then text, which is transformed in place. */
static bool transform(const Key *key, const char *context, uint8_t *box, size_t text_length, bool seal)
{
    g_autoptr(EVP_CIPHER_CTX) cipher = EVP_CIPHER_CTX_new();
    Key derived = key_derive(key, "seal", context);
    uint8_t *tag = box + NONCE_BYTES;
    uint8_t *text = tag + TAG_BYTES;
    int written = 0;

    return EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, derived.bytes, box, seal) &&
           EVP_CipherUpdate(cipher, text, &written, text, (int)text_length) &&
           (seal || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, TAG_BYTES, tag)) &&
           EVP_CipherFinal_ex(cipher, text + written, &written) &&
           (!seal || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag));
}

char *key_seal(const Key *key, const char *context, const char *plain)
{
    size_t length = strlen(plain);
    g_autofree uint8_t *box = g_malloc(NONCE_BYTES + TAG_BYTES + length + 1);

    random_fill(box, NONCE_BYTES);
    memcpy(box + NONCE_BYTES + TAG_BYTES, plain, length + 1);
    if (!transform(key, context, box, length, true))
        g_error("OpenSSL cannot encrypt with AES-256-GCM");
    return g_base64_encode(box, NONCE_BYTES + TAG_BYTES + length);
}

char *key_open(const Key *key, const char *context, const char *sealed, GError **error)
{
    const size_t head = NONCE_BYTES + TAG_BYTES;
    size_t length = 0;
    g_autofree uint8_t *box = g_base64_decode(sealed, &length);

    if (length < head || !transform(key, context, box, length - head, false))
        return FAIL_NULL(error, ERROR_INTERNAL, "a stored secret does not open with this installation's key");
    return g_strndup((char *)box + head, length - head);
}
