#include "lib/web_push.h"

#include "lib/id.h"
#include "lib/jwt.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/kdf.h>
#include <openssl/param_build.h>
#include <string.h>

#define SCALAR_BYTES 32
#define TAG_BYTES 16
#define LAST_RECORD 2
#define VAPID_HEADER "{\"typ\":\"JWT\",\"alg\":\"ES256\"}"
#define VAPID_LIFETIME_S (12 * 3600L)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIGNUM, BN_clear_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ECDSA_SIG, ECDSA_SIG_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EC_GROUP, EC_GROUP_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EC_POINT, EC_POINT_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_CIPHER_CTX, EVP_CIPHER_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY_CTX, EVP_PKEY_CTX_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM, OSSL_PARAM_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OSSL_PARAM_BLD, OSSL_PARAM_BLD_free)

static void require(bool succeeded, const char *what)
{
    if (!succeeded)
        g_error("OpenSSL cannot %s", what);
}

/* NULL if the point is not on the curve. `scalar` may be NULL. */
static EVP_PKEY *import_key(const uint8_t *point, const BIGNUM *scalar)
{
    g_autoptr(OSSL_PARAM_BLD) builder = OSSL_PARAM_BLD_new();
    g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    EVP_PKEY *key = NULL;

    OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0);
    OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point, PUSH_POINT_BYTES);
    if (scalar)
        OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, scalar);

    g_autoptr(OSSL_PARAM) parameters = OSSL_PARAM_BLD_to_param(builder);
    require(EVP_PKEY_fromdata_init(context) > 0, "import P-256 keys");
    EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, parameters);
    return key;
}

/* Also gives the public point. */
static EVP_PKEY *key_pair(const Key *private_key, uint8_t *point)
{
    g_autoptr(EC_GROUP) group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    g_autoptr(BIGNUM) scalar = BN_bin2bn(private_key->bytes, SCALAR_BYTES, NULL);
    g_autoptr(EC_POINT) product = EC_POINT_new(group);

    if (BN_cmp(scalar, EC_GROUP_get0_order(group)) >= 0)
        BN_sub(scalar, scalar, EC_GROUP_get0_order(group));
    require(
        EC_POINT_mul(group, product, scalar, NULL, NULL, NULL) &&
            EC_POINT_point2oct(group, product, POINT_CONVERSION_UNCOMPRESSED, point, PUSH_POINT_BYTES, NULL),
        "make a P-256 key");
    return import_key(point, scalar);
}

static bool decode_exactly(const char *text, uint8_t *out, size_t wanted)
{
    size_t length = 0;
    g_autofree uint8_t *bytes = base64url_decode(text, strlen(text), &length);

    if (length == wanted)
        memcpy(out, bytes, length);
    return length == wanted;
}

bool push_receiver_parse(const char *p256dh, const char *auth, PushReceiver *out, GError **error)
{
    g_autoptr(EVP_PKEY) key = decode_exactly(p256dh, out->point, sizeof out->point) &&
                                      out->point[0] == POINT_CONVERSION_UNCOMPRESSED
                                  ? import_key(out->point, NULL)
                                  : NULL;

    if (!key)
        return FAIL(error, ERROR_INVALID, "'p256dh' must be the base64url of an uncompressed P-256 point");
    return decode_exactly(auth, out->auth, sizeof out->auth) ||
           FAIL(error, ERROR_INVALID, "'auth' must be the base64url of %d bytes", PUSH_AUTH_BYTES);
}

/* HKDF-SHA-256, of a 32-byte secret with a 16-byte salt. */
static void derive(const Key *secret, const uint8_t *salt, const void *info, size_t info_length, uint8_t *out,
                   size_t length)
{
    g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, NULL);

    require(EVP_PKEY_derive_init(context) > 0 && EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()) > 0 &&
                EVP_PKEY_CTX_set1_hkdf_salt(context, salt, PUSH_SALT_BYTES) > 0 &&
                EVP_PKEY_CTX_set1_hkdf_key(context, secret->bytes, sizeof secret->bytes) > 0 &&
                EVP_PKEY_CTX_add1_hkdf_info(context, info, (int)info_length) > 0 &&
                EVP_PKEY_derive(context, out, &length) > 0,
            "derive keys with HKDF");
}

/* The secret that both sides can work out. Also gives the sender's public point. */
static Key agree(const PushReceiver *receiver, const PushSender *sender, uint8_t *point)
{
    static const uint8_t LABEL[] = "WebPush: info";
    g_autoptr(EVP_PKEY) ours = key_pair(&sender->private_key, point);
    g_autoptr(EVP_PKEY) theirs = import_key(receiver->point, NULL);
    g_autoptr(EVP_PKEY_CTX) context = EVP_PKEY_CTX_new(ours, NULL);
    g_autoptr(GByteArray) info = g_byte_array_new();
    Key shared;
    Key secret;

    require(EVP_PKEY_derive_init(context) > 0 && EVP_PKEY_derive_set_peer(context, theirs) > 0 &&
                EVP_PKEY_derive(context, shared.bytes, &(size_t){sizeof shared.bytes}) > 0,
            "agree on a key with ECDH");
    g_byte_array_append(info, LABEL, sizeof LABEL);
    g_byte_array_append(info, receiver->point, PUSH_POINT_BYTES);
    g_byte_array_append(info, point, PUSH_POINT_BYTES);
    derive(&shared, receiver->auth, info->data, info->len, secret.bytes, sizeof secret.bytes);
    return secret;
}

GBytes *push_encrypt(const PushReceiver *receiver, const PushSender *sender, const char *text)
{
    static const char KEY_LABEL[] = "Content-Encoding: aes128gcm";
    static const char NONCE_LABEL[] = "Content-Encoding: nonce";
    /* A record size of 4096, and the length of the key that follows. */
    static const uint8_t SIZES[] = {0, 0, 0x10, 0, PUSH_POINT_BYTES};
    uint8_t point[PUSH_POINT_BYTES];
    uint8_t key[16];
    uint8_t nonce[12];
    uint8_t tag[TAG_BYTES];
    Key secret = agree(receiver, sender, point);

    g_assert(strlen(text) <= PUSH_MAX_TEXT_BYTES);
    derive(&secret, sender->salt, KEY_LABEL, sizeof KEY_LABEL, key, sizeof key);
    derive(&secret, sender->salt, NONCE_LABEL, sizeof NONCE_LABEL, nonce, sizeof nonce);

    GByteArray *message = g_byte_array_new();
    g_byte_array_append(message, sender->salt, PUSH_SALT_BYTES);
    g_byte_array_append(message, SIZES, sizeof SIZES);
    g_byte_array_append(message, point, sizeof point);
    unsigned head = message->len;
    g_byte_array_append(message, (const uint8_t *)text, (unsigned)strlen(text));
    g_byte_array_append(message, &(uint8_t){LAST_RECORD}, 1);

    g_autoptr(EVP_CIPHER_CTX) cipher = EVP_CIPHER_CTX_new();
    uint8_t *record = message->data + head;
    int written = 0;
    require(EVP_EncryptInit_ex(cipher, EVP_aes_128_gcm(), NULL, key, nonce) &&
                EVP_EncryptUpdate(cipher, record, &written, record, (int)(message->len - head)) &&
                EVP_EncryptFinal_ex(cipher, tag, &written) &&
                EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, TAG_BYTES, tag),
            "encrypt with AES-128-GCM");
    return g_byte_array_free_to_bytes(g_byte_array_append(message, tag, sizeof tag));
}

char *vapid_public_key(const Key *private_key)
{
    uint8_t point[PUSH_POINT_BYTES];

    EVP_PKEY_free(key_pair(private_key, point));
    return base64url_encode(point, sizeof point);
}

/* OpenSSL gives DER, and a JWT wants the two numbers side by side. */
static char *sign_es256(EVP_PKEY *key, const char *text)
{
    g_autoptr(EVP_MD_CTX) context = EVP_MD_CTX_new();
    uint8_t der[80];
    uint8_t numbers[2 * SCALAR_BYTES];
    size_t length = sizeof der;

    require(EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) > 0 &&
                EVP_DigestSign(context, der, &length, (const uint8_t *)text, strlen(text)) > 0,
            "sign with ECDSA");

    g_autoptr(ECDSA_SIG) signature = d2i_ECDSA_SIG(NULL, &(const uint8_t *){der}, (long)length);
    BN_bn2binpad(ECDSA_SIG_get0_r(signature), numbers, SCALAR_BYTES);
    BN_bn2binpad(ECDSA_SIG_get0_s(signature), numbers + SCALAR_BYTES, SCALAR_BYTES);
    return base64url_encode(numbers, sizeof numbers);
}

char *vapid_authorization(const Key *private_key, const char *audience, const char *contact)
{
    uint8_t point[PUSH_POINT_BYTES];
    g_autoptr(EVP_PKEY) key = key_pair(private_key, point);
    g_autoptr(cJSON) claims = cJSON_CreateObject();

    json_add_string(claims, "aud", audience);
    json_add_int(claims, "exp", now_ms() / 1000 + VAPID_LIFETIME_S);
    json_add_string(claims, "sub", contact);

    g_autofree char *text = jwt_unsigned(VAPID_HEADER, claims);
    g_autofree char *signature = sign_es256(key, text);
    g_autofree char *public_key = base64url_encode(point, sizeof point);
    return g_strconcat("vapid t=", text, ".", signature, ", k=", public_key, NULL);
}
