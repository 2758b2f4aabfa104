#include "lib/jwt.h"

#include "lib/id.h"

#include <string.h>

#define HEADER "{\"alg\":\"HS256\"}"

static char *signature_of(const char *text, size_t length, const char *secret)
{
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const uint8_t *)secret, strlen(secret));
    uint8_t digest[32];

    g_hmac_update(hmac, (const uint8_t *)text, (gssize)length);
    g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});
    return base64url_encode(digest, sizeof digest);
}

char *jwt_unsigned(const char *header_json, const cJSON *claims)
{
    g_autofree char *json = json_print(claims);
    g_autofree char *header = base64url_encode(header_json, strlen(header_json));
    g_autofree char *payload = base64url_encode(json, strlen(json));

    return g_strconcat(header, ".", payload, NULL);
}

char *jwt_sign(const cJSON *claims, const char *secret)
{
    g_autofree char *text = jwt_unsigned(HEADER, claims);
    g_autofree char *signature = signature_of(text, strlen(text), secret);

    return g_strconcat(text, ".", signature, NULL);
}

static cJSON *decode_part(const char *start, const char *end)
{
    size_t size = 0;
    g_autofree uint8_t *bytes = base64url_decode(start, (size_t)(end - start), &size);

    return json_parse((const char *)bytes, size, NULL);
}

static bool check_times(const cJSON *claims, int64_t at_ms, GError **error)
{
    const cJSON *not_before = json_item(claims, "nbf");
    double at_s = (double)at_ms / 1000;

    if (!cJSON_IsNumber(json_item(claims, "exp")) || (not_before && !cJSON_IsNumber(not_before)))
        return FAIL(error, ERROR_UNAUTHORIZED, "the token needs 'exp', and its times must be numbers");
    if (at_s >= json_number(claims, "exp"))
        return FAIL(error, ERROR_UNAUTHORIZED, "the token has expired");
    return at_s >= json_number(claims, "nbf") ||
           FAIL(error, ERROR_UNAUTHORIZED, "the token is not valid yet");
}

cJSON *jwt_verify(const char *token, JwtSecretFn *find_secret, const void *data, int64_t at_ms,
                  GError **error)
{
    const char *first_dot = strchr(token, '.');
    const char *last_dot = strrchr(token, '.');

    if (strlen(token) > JWT_MAX_BYTES)
        return FAIL_NULL(error, ERROR_UNAUTHORIZED, "the token is over %d bytes", JWT_MAX_BYTES);
    if (!first_dot || strchr(first_dot + 1, '.') != last_dot ||
        token[strspn(token, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_.")])
        return FAIL_NULL(error, ERROR_UNAUTHORIZED, "the token is not a JWT");

    g_autoptr(cJSON) header = decode_part(token, first_dot);
    if (!str_equal(json_string(header, "alg"), "HS256") || json_item(header, "crit"))
        return FAIL_NULL(error, ERROR_UNAUTHORIZED, "the token's header must have 'alg' HS256 and no 'crit'");

    const char *secret = find_secret(data, json_string(header, "kid"));
    g_autofree char *signature = secret ? signature_of(token, (size_t)(last_dot - token), secret) : NULL;
    if (!token_equal(last_dot + 1, signature))
        return FAIL_NULL(error, ERROR_UNAUTHORIZED, "the token's signature or 'kid' is wrong");

    g_autoptr(cJSON) claims = decode_part(first_dot + 1, last_dot);
    return check_times(claims, at_ms, error) ? g_steal_pointer(&claims) : NULL;
}
