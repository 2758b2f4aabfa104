/* The egress proxy's decisions: which host is meant, what a tunnel carries, and where a secret may go. */
#include "gateway/hello.h"
#include "gateway/mask.h"
#include "gateway/swap.h"
#include "lib/authority.h"
#include "lib/host_pattern.h"
#include "lib/reach.h"
#include "lib/wire.h"

#include "unit.h"

#include <openssl/ssl.h>

#define PLACEHOLDER SECRET_PLACEHOLDER_PREFIX "one"

static GStrv random_labels(GRand *random)
{
    static const char *const LABELS[] = {"a", "b", "ab", "a-b"};
    g_autoptr(GStrvBuilder) labels = g_strv_builder_new();

    for (int i = g_rand_int_range(random, 1, 4); i > 0; i--)
        g_strv_builder_add(labels, LABELS[g_rand_int_range(random, 0, G_N_ELEMENTS(LABELS))]);
    return g_strv_builder_end(labels);
}

static char *spell(GRand *random, const char *prefix, GStrv labels)
{
    g_autofree char *name = g_strjoinv(".", labels);

    for (char *letter = name; *letter; letter++)
        if (g_rand_boolean(random))
            *letter = g_ascii_toupper(*letter);
    return g_strconcat(prefix, name, g_rand_boolean(random) ? "." : "", NULL);
}

static cJSON *read_pattern(const char *text)
{
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    g_autoptr(cJSON) patterns = cJSON_CreateArray();

    json_add_string(cJSON_AddArrayToObject(fields, "hosts"), NULL, text);
    return host_patterns_read(fields, "hosts", 1, patterns, NULL) ? g_steal_pointer(&patterns) : NULL;
}

static void patterns_match_by_whole_labels(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int matches = 0;

    for (int round = 0; round < 5000; round++) {
        g_auto(GStrv) domain = random_labels(random);
        g_auto(GStrv) labels = random_labels(random);
        bool wild = g_rand_boolean(random);
        g_autofree char *pattern = spell(random, wild ? "*." : "", domain);
        g_autofree char *given = spell(random, "", labels);
        g_autofree char *host = host_normalize(given);
        g_autoptr(cJSON) patterns = read_pattern(pattern);
        int extra = (int)g_strv_length(labels) - (int)g_strv_length(domain);
        bool expected = (wild ? extra > 0 : extra == 0) &&
                        g_strv_equal((const char **)labels + extra, (const char **)domain);

        assert_int_equal(host_matches(patterns, host), expected);
        matches += expected;
    }
    assert_in_range(matches, 100, 1000);
}

static void a_host_has_one_spelling(void **state)
{
    static const char *const BAD[] = {"",           ".",          "a..b",      ".a",          "a.b..",
                                      "a b",        "a:80",       "a/b",       "a@b",         "127.1",
                                      "0x7f.0.0.1", "2130706433", "010.0.0.1", "1.2.3.4.",    "*",
                                      "*.1.2.3.4",  "a.*.b",      "*a.b",      "fe80::1%eth0"};
    g_autofree char *address = host_normalize("2001:DB8:0::1");
    g_autoptr(cJSON) international = read_pattern(" *.bücher.example ");

    assert_string_equal(address, "2001:db8::1");
    assert_true(host_matches(international, "www.xn--bcher-kva.example"));
    for (size_t i = 0; i < G_N_ELEMENTS(BAD); i++) {
        g_autofree char *host = host_normalize(BAD[i]);
        g_autoptr(cJSON) patterns = read_pattern(BAD[i]);

        if (host || patterns)
            fail_msg("'%s' was accepted", BAD[i]);
    }
}

/* Nothing is dialled. */
static void this_machine_opens_only_to_named_urls(void **state)
{
    const Reach *none = &(Reach){(char *[]){NULL}, (char *[]){NULL}};
    const Reach *named = &(Reach){(char *[]){"127.0.0.0/8", "0.0.0.0/8", NULL}, none->closed};
    const Reach *closed = &(Reach){named->opened, named->opened};
    static const char *const OURS[] = {"127.0.0.1", "127.9.9.9", "::ffff:127.0.0.1", "0.0.0.0"};
    Address address;

    for (size_t i = 0; i < G_N_ELEMENTS(OURS); i++) {
        assert_true(address_from_ip(OURS[i], 80, &address));
        assert_false(reach_allows_url(&address, none) || reach_allows_url(&address, closed));
        assert_true(reach_allows_url(&address, named));
        assert_false(reach_allows_sandbox(&address, named));
    }
    assert_true(address_from_ip("169.254.169.254", 80, &address));
    assert_false(reach_allows_url(&address, named) || reach_allows_sandbox(&address, named));
}

static GString *client_hello(const char *name, long fragment_bytes)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    SSL *tls = SSL_new(context);
    char *bytes = NULL;

    SSL_set_bio(tls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
    SSL_set_tlsext_host_name(tls, name);
    SSL_connect(tls);

    long length = BIO_get_mem_data(SSL_get_wbio(tls), &bytes);
    GString *records = g_string_new(NULL);
    for (long at = SSL3_RT_HEADER_LENGTH; at < length; at += fragment_bytes) {
        long size = MIN(fragment_bytes, length - at);

        g_string_append_len(records, (char[]){SSL3_RT_HANDSHAKE, 3, 1, (char)(size >> 8), (char)size},
                            SSL3_RT_HEADER_LENGTH);
        g_string_append_len(records, bytes + at, size);
    }
    SSL_free(tls);
    SSL_CTX_free(context);
    return records;
}

static void the_server_name_is_read_however_the_hello_is_split(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);

    for (int round = 0; round < 60; round++) {
        g_autoptr(GString) hello =
            client_hello(round % 3 ? "Example.COM" : NULL, g_rand_int_range(random, 8, 400));
        g_autofree char *name = NULL;

        assert_int_equal(hello_read(hello->str, (size_t)g_rand_int_range(random, 1, (int)hello->len), &name),
                         HELLO_PARTIAL);
        assert_int_equal(hello_read(hello->str, hello->len, &name), HELLO_TLS);
        assert_true(str_equal(name, round % 3 ? "example.com" : NULL));
    }
}

static void other_protocols_are_told_apart(void **state)
{
    static const struct {
        const char *bytes;
        HelloKind kind;
    } CASES[] = {
        {"GET / HTTP/1.1\r\n", HELLO_HTTP},   {"\r\nPOST /", HELLO_HTTP},   {"GE", HELLO_PARTIAL},
        {"SSH-2.0-OpenSSH\r\n", HELLO_OTHER}, {"EHLO me\r\n", HELLO_OTHER}, {"PING\r\n", HELLO_OTHER},
        {"\x16 is not TLS", HELLO_BROKEN}};

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_int_equal(hello_read(CASES[i].bytes, strlen(CASES[i].bytes), &(char *){NULL}), CASES[i].kind);
}

static void a_strict_verifier_accepts_our_certificates(void **state)
{
    g_autofree char *pem = authority_generate();
    g_autofree char *public = authority_certificate(pem);
    Authority *authority = authority_load(pem, NULL);
    SSL *tls = authority_impersonate(authority, "example.com");
    BIO *in = BIO_new_mem_buf(public, -1);
    X509 *root = PEM_read_bio_X509(in, NULL, NULL, NULL);
    X509_STORE *store = X509_STORE_new();
    X509_STORE_CTX *check = X509_STORE_CTX_new();

    assert_null(strstr(public, "PRIVATE"));
    X509_STORE_add_cert(store, root);
    X509_STORE_set_flags(store, X509_V_FLAG_X509_STRICT);
    X509_STORE_CTX_init(check, store, SSL_get_certificate(tls), NULL);
    X509_VERIFY_PARAM_set1_host(X509_STORE_CTX_get0_param(check), "example.com", 0);
    assert_int_equal(X509_verify_cert(check), 1);
    X509_STORE_CTX_free(check);
    X509_STORE_free(store);
    X509_free(root);
    BIO_free(in);
    SSL_free(tls);
    authority_free(authority);
}

static void a_secret_bound_to_a_path_stays_below_it(void **state)
{
    static const char SECRETS[] = "{\"GIT\":{\"placeholder\":\"" PLACEHOLDER "\",\"value\":\"real-value\","
                                  "\"hosts\":[\"git.test\"],\"path\":\"/me/app.git\"}}";
    static const struct {
        const char *target;
        bool allowed;
    } CASES[] = {{"/me/app.git", true},       {"/me/app.git/info/refs?service=a%20..", true},
                 {"/me/app.git2", false},     {"/me", false},
                 {"/me/app.git/../b", false}, {"/me/app.git/%2e%2e/b", false},
                 {"/?/me/app.git", false}};
    g_autoptr(cJSON) secrets = json_parse(SECRETS, strlen(SECRETS), NULL);
    Header header = {"X-Key", SECRET_PLACEHOLDER_PREFIX PLACEHOLDER "!", 5, 0};

    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        Head request = {
            .method = "GET", .target = CASES[i].target, .host = "git.test", .headers = &header, .count = 1};
        g_autoptr(GPtrArray) used = g_ptr_array_new_with_free_func(g_free);
        g_autoptr(GString) out = g_string_new(NULL);
        Swap swap = {secrets, "git.test", true, scrub_new(), used};

        assert_int_equal(swap_write_request(&swap, &request, out, NULL), CASES[i].allowed);
        assert_int_equal(strstr(out->str, "X-Key: " SECRET_PLACEHOLDER_PREFIX "real-value!\r\n") != NULL,
                         CASES[i].allowed);
        scrub_free(swap.scrub);
    }
}

static void slack_gives_away_no_more_than_a_secrets_start(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);

    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        g_autoptr(GString) out = g_string_new(NULL);
        g_auto(Mask) mask = {.secret = "abaab", .slack = 2};

        for (int i = 0; i < 60; i++)
            g_string_append_c(text, "aabx"[g_rand_int_range(random, 0, 4)]);
        for (size_t at = 0, piece; at < text->len; at += piece) {
            piece = (size_t)g_rand_int_range(random, 1, (int)MIN(text->len - at, 6) + 1);
            mask_feed(&mask, text->str + at, piece, out);
            assert_true(out->len == at + piece || mask.matched > mask.slack);
        }
        mask_feed(&mask, "", 0, out);
        assert_int_equal(out->len, text->len);
        for (size_t at = 0; at < text->len; at++) {
            if (!g_str_has_prefix(text->str + at, mask.secret)) {
                assert_int_equal(out->str[at], text->str[at]);
                continue;
            }
            assert_memory_equal(out->str + at + mask.slack, "***", 3);
            at += strlen(mask.secret) - 1;
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_by_whole_labels),
        cmocka_unit_test(a_host_has_one_spelling),
        cmocka_unit_test(this_machine_opens_only_to_named_urls),
        cmocka_unit_test(the_server_name_is_read_however_the_hello_is_split),
        cmocka_unit_test(other_protocols_are_told_apart),
        cmocka_unit_test(a_strict_verifier_accepts_our_certificates),
        cmocka_unit_test(a_secret_bound_to_a_path_stays_below_it),
        cmocka_unit_test(slack_gives_away_no_more_than_a_secrets_start),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
