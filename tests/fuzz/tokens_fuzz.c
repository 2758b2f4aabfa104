/* Tokens for private previews. The input is tried as it is, and its first line and the rest are also signed
 * as header and claims, since no fuzzer would guess a signature. */
#include "fuzz.h"

#include "lib/id.h"
#include "lib/preview_token.h"

static PreviewDoor door = {.sandbox_id = FUZZ_SANDBOX, .port = 3000};

void fuzz_set_up(void)
{
    door.settings = fuzz_json("{'secrets':{'a':'secret-a'}}");
    door.lock = fuzz_json("{'key':'lock-key','user':'ann','grants':{'live':true}}");
}

static char *sign(const char *bytes, size_t length, const char *secret)
{
    const char *end = memchr(bytes, '\n', length) ?: bytes + length;
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const uint8_t *)secret, strlen(secret));
    g_autofree char *header = base64url_encode(bytes, (size_t)(end - bytes));
    g_autofree char *claims = base64url_encode(end, (size_t)(bytes + length - end));
    g_autofree char *text = g_strconcat(header, ".", claims, NULL);
    uint8_t digest[32];

    g_hmac_update(hmac, (const uint8_t *)text, -1);
    g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});

    g_autofree char *signature = base64url_encode(digest, sizeof digest);
    return g_strconcat(text, ".", signature, NULL);
}

static bool opens(const char *token)
{
    g_autoptr(GError) error = NULL;
    int64_t ends_at = preview_token_check(&door, token, FUZZ_NOW_MS, &error);
    g_autofree char *cookie = preview_token_exchange(&door, token, FUZZ_NOW_MS, NULL);

    g_free(preview_token_sandbox(door.settings, token, FUZZ_NOW_MS, NULL));
    g_assert_true(ends_at ? ends_at > FUZZ_NOW_MS && !error : error_is(error, ERROR_UNAUTHORIZED));
    g_assert_true(!cookie || (ends_at && !strpbrk(cookie, "; \r\n")));
    return ends_at != 0;
}

void fuzz_one(const char *bytes, size_t length)
{
    static const Hosts HOSTS = {.scheme = "http", .preview_suffix = ".a", .url_port = ""};
    g_autofree char *text = g_strndup(bytes, length);
    g_autofree char *forged = sign(bytes, length, "");
    g_autofree char *ours = sign(bytes, length, "lock-key");
    g_autofree char *integrators = sign(bytes, length, "secret-a");
    g_autofree char *url = preview_entry_url(&HOSTS, "id", 80, "token", text);

    g_assert_false(opens(text) || opens(forged));
    g_assert_false(opens(ours) && opens(integrators));
    opens(integrators);
    g_assert_null(strpbrk(url, " \r\n\"<>"));
}
