#include "lib/preview_token.h"

#include "lib/id.h"
#include "unit.h"

#define SANDBOX "01ARZ3NDEKTSV4RRFFQ69G5FAV"
#define NOW_MS INT64_C(1800000000000)
#define HEADER "{'alg':'HS256','kid':'a'}"
#define SUBJECT "'aud':'sandbox-preview','sandbox_id':'" SANDBOX "','sub':'ann'"
#define CLAIMS "{" SUBJECT ",'exp':1800000001}"
#define ROUNDS 3000

static PreviewDoor door = {.sandbox_id = SANDBOX, .port = 3000};

static char *with_quotes(const char *text)
{
    return g_strdelimit(g_strdup(text), "'", '"');
}

static char *encode(const char *text)
{
    g_autofree char *json = with_quotes(text);

    return base64url_encode(json, strlen(json));
}

/* Signs any two texts, as an integrator's library would sign JSON. */
static char *sign(const char *header, const char *claims, const char *secret)
{
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const uint8_t *)secret, strlen(secret));
    g_autofree char *first = encode(header);
    g_autofree char *second = encode(claims);
    g_autofree char *text = g_strconcat(first, ".", second, NULL);
    uint8_t digest[32];

    g_hmac_update(hmac, (const uint8_t *)text, -1);
    g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});

    g_autofree char *signature = base64url_encode(digest, sizeof digest);
    return g_strconcat(text, ".", signature, NULL);
}

static int64_t check(const char *token, int64_t at_ms)
{
    g_autoptr(GError) error = NULL;
    int64_t ends_at = preview_token_check(&door, token, at_ms, &error);

    assert_true(ends_at ? ends_at > at_ms && !error : error_is(error, ERROR_UNAUTHORIZED));
    return ends_at;
}

static void an_integrators_token_is_checked_in_every_part(void **state)
{
    static const struct {
        const char *header;
        const char *claims;
        const char *secret;
        const char *cause;
    } CASES[] = {
        {HEADER, CLAIMS, "secret-a", NULL},
        {"{'typ':'JWT','kid':'b','alg':'HS256'}", CLAIMS, "secret-b", NULL},
        {HEADER, "{" SUBJECT ",'exp':1e300,'nbf':1800000000}", "secret-a", NULL},
        {HEADER, CLAIMS, "secret-b", "signature"},
        {"{'alg':'HS256','kid':'c'}", CLAIMS, "", "signature"},
        {"{'alg':'HS256'}", CLAIMS, "secret-a", "signature"},
        {"{'alg':'none','kid':'a'}", CLAIMS, "secret-a", "HS256"},
        {"{'alg':'HS256','kid':'a','crit':['x']}", CLAIMS, "secret-a", "crit"},
        {"{'alg':'HS256','kid':'a','kid':'b'}", CLAIMS, "secret-a", "header"},
        {HEADER, "", "secret-a", "'exp'"},
        {HEADER, "['exp']", "secret-a", "'exp'"},
        {HEADER, "{" SUBJECT "}", "secret-a", "'exp'"},
        {HEADER, "{" SUBJECT ",'exp':'1800000001'}", "secret-a", "'exp'"},
        {HEADER, "{" SUBJECT ",'exp':1800000000}", "secret-a", "expired"},
        {HEADER, "{" SUBJECT ",'exp':1800000009,'nbf':1800000001}", "secret-a", "not valid yet"},
        {HEADER, "{'aud':'x','sandbox_id':'" SANDBOX "','sub':'ann','exp':2e9}", "secret-a", "'aud'"},
        {HEADER, "{'aud':'sandbox-preview','sandbox_id':'x','sub':'ann','exp':2e9}", "secret-a",
         "another sandbox"},
        {HEADER, "{'aud':'sandbox-preview','sandbox_id':'" SANDBOX "','sub':'bob','exp':2e9}", "secret-a",
         "'sub'"},
        {HEADER, "{'grant':'live','port':3000,'exp':2e9}", "secret-a", "'aud'"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *token = sign(CASES[i].header, CASES[i].claims, CASES[i].secret);
        g_autoptr(GError) error = NULL;

        assert_int_equal(preview_token_check(&door, token, NOW_MS, &error) != 0, !CASES[i].cause);
        if (CASES[i].cause)
            assert_contains(error->message, CASES[i].cause);
    }
}

static void our_token_opens_its_port_while_its_grant_and_time_last(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < ROUNDS; round++) {
        bool live = g_rand_int_range(random, 0, 4);
        bool right_key = g_rand_int_range(random, 0, 4);
        PreviewClaims claims = {live ? "live" : "revoked", g_rand_int_range(random, 3000, 3002),
                                NOW_MS + g_rand_int_range(random, -5, 20), 0};
        g_autofree char *token = preview_token_sign(&claims, right_key ? "key" : "secret-a");
        bool opens = live && right_key && claims.port == door.port && claims.expires_at > NOW_MS;

        assert_int_equal(check(token, NOW_MS), opens ? claims.expires_at : 0);
        assert_null(preview_token_sandbox(door.settings, token, NOW_MS, NULL));
    }
}

static void a_short_entry_gives_a_longer_cookie_but_only_once(void **state)
{
    g_autofree char *entry =
        preview_token_sign(&(PreviewClaims){"live", 3000, NOW_MS + 10, NOW_MS + 500}, "key");
    g_autofree char *cookie = preview_token_exchange(&door, entry, NOW_MS, NULL);
    g_autofree char *again = preview_token_exchange(&door, cookie, NOW_MS + 499, NULL);
    g_autofree char *theirs = sign(HEADER, "{" SUBJECT ",'exp':1800000001,'cookie_exp':2e9}", "secret-a");
    g_autofree char *kept = preview_token_exchange(&door, theirs, NOW_MS, NULL);

    assert_int_equal(check(cookie, NOW_MS + 10), NOW_MS + 500);
    assert_null(preview_token_exchange(&door, entry, NOW_MS + 10, NULL));
    assert_string_equal(again, cookie);
    assert_string_equal(kept, theirs);
}

static void mutate(GRand *random, GString *text)
{
    static const char LIKELY[] = "..==-_Aa0{}[]':,\\ ";
    int at = g_rand_int_range(random, 0, (int)text->len + 1);
    int byte = g_rand_boolean(random) ? LIKELY[g_rand_int_range(random, 0, sizeof LIKELY - 1)]
                                      : g_rand_int_range(random, 1, 256);

    if (g_rand_int_range(random, 0, 10) == 0)
        g_string_truncate(text, (gsize)at);
    else if (at < (int)text->len && g_rand_boolean(random))
        g_string_erase(text, at, 1);
    if (g_rand_int_range(random, 0, 4))
        g_string_insert_c(text, MIN(at, (int)text->len), (char)byte);
}

static void no_other_text_passes_for_a_token(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autofree char *ours = preview_token_sign(&(PreviewClaims){"live", 3000, NOW_MS + 1, 0}, "key");
    g_autofree char *theirs = sign(HEADER, CLAIMS, "secret-a");

    for (int round = 0; round < ROUNDS * 5; round++) {
        const char *token = round % 2 ? ours : theirs;
        g_autoptr(GString) text = g_string_new(token);

        for (int left = g_rand_int_range(random, 0, 4); left > 0; left--)
            mutate(random, text);
        assert_int_equal(check(text->str, NOW_MS) != 0, str_equal(text->str, token));
    }
}

static void signed_nonsense_opens_nothing_that_it_does_not_name(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    int opened = 0;

    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) header = g_string_new(HEADER);
        g_autoptr(GString) claims = g_string_new(CLAIMS);

        mutate(random, round % 2 ? header : claims);

        g_autofree char *token = sign(header->str, claims->str, "secret-a");
        if (!check(token, NOW_MS))
            continue;
        opened++;
        assert_non_null(strcasestr(claims->str, SANDBOX));
        assert_contains(header->str, "HS256");
    }
    assert_in_range(opened, 1, ROUNDS / 2);
}

static void a_token_too_long_for_a_cookie_is_refused(void **state)
{
    g_autofree char *claims = g_strdup_printf("{" SUBJECT ",'exp':2e9%*s}", JWT_MAX_BYTES, "");
    g_autofree char *token = sign(HEADER, claims, "secret-a");

    assert_int_equal(check(token, NOW_MS), 0);
}

int main(void)
{
    g_autofree char *settings_text = with_quotes("{'secrets':{'a':'secret-a','b':'secret-b'}}");
    g_autofree char *lock_text = with_quotes("{'key':'key','user':'ann','grants':{'live':true}}");
    g_autoptr(cJSON) settings = cJSON_Parse(settings_text);
    g_autoptr(cJSON) lock = cJSON_Parse(lock_text);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_integrators_token_is_checked_in_every_part),
        cmocka_unit_test(our_token_opens_its_port_while_its_grant_and_time_last),
        cmocka_unit_test(a_short_entry_gives_a_longer_cookie_but_only_once),
        cmocka_unit_test(no_other_text_passes_for_a_token),
        cmocka_unit_test(signed_nonsense_opens_nothing_that_it_does_not_name),
        cmocka_unit_test(a_token_too_long_for_a_cookie_is_refused),
    };

    door.settings = settings;
    door.lock = lock;
    return cmocka_run_group_tests(tests, NULL, NULL);
}
