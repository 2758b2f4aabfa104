#include "lib/relay_message.h"

#include "unit.h"

static const char *const SAMPLES[] = {
    "GET /a?b HTTP/1.1\r\nHost: a\r\nEmpty:\r\nFolded: a\r\n b\r\nConnection: upgrade\r\nUpgrade: x\r\n\r\n",
    "POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 5\r\nX: y \r\n\r\nhelloGET / HTTP/1.0\n\n",
    "PUT / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n2;a=b\r\nhe\r\n3\r\nllo\r\n0\r\nT: "
    "v\r\n\r\n",
};

static void on_body(void *data, const char *bytes, size_t length)
{
    g_string_append_len(data, bytes, (gssize)length);
}

static void describe_head(const Head *head, GString *out)
{
    g_string_append_printf(out, "[%s %s at %s to %s]", head->method, head->target, head->host,
                           head->upgrade ? head->upgrade : "-");
    assert_null(strpbrk(head->target, " \t\r\n"));
    for (size_t i = 0; i < head->count; i++) {
        const Header *header = &head->headers[i];

        assert_true(header->name_length > 0);
        assert_null(strpbrk(header->name, ": \t\r\n"));
        assert_null(strpbrk(header->value, "\r\n"));
        assert_false(header_is(header, "content-length") || header_is(header, "transfer-encoding"));
        g_string_append_printf(out, "<%s=%s>", header->name, header->value);
    }
}

/* What the requests in `text` come to when it arrives in random pieces of up to `max_piece` bytes. */
static char *describe(const GString *text, GRand *random, int max_piece)
{
    g_autoptr(GString) in = g_string_new(NULL);
    GString *out = g_string_new(NULL);
    Message message = {0};
    bool valid = true;

    message_begin(&message, HTTP_REQUEST, false);
    for (size_t at = 0; valid && (at < text->len || in->len);) {
        size_t wanted = (size_t)g_rand_int_range(random, 1, max_piece + 1);
        size_t piece = MIN(wanted, text->len - at);

        g_string_append_len(in, text->str + at, (gssize)piece);
        at += piece;
        if (message.has_head)
            valid = message_read_body(&message, in, on_body, out, NULL);
        else if ((valid = message_read_head(&message, in, NULL)) && message.has_head)
            describe_head(&message.head, out);
        if (message.complete) {
            g_string_append_c(out, '$');
            message_begin(&message, HTTP_REQUEST, false);
        }
    }
    message_clear(&message);
    return g_string_free(out, false);
}

static void requests_read_the_same_in_any_pieces(void **state)
{
    static const char *const EXPECTED[] = {"[GET /a?b at a to x]<Empty=><Folded=a b>$",
                                           "[POST / at a to -]<X=y>hello$[GET / at  to -]$",
                                           "[PUT / at a to -]hello$"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int round = 0; round < 300; round++) {
        g_autoptr(GString) text = g_string_new(SAMPLES[round % 3]);
        g_autofree char *seen = describe(text, random, 1 + round / 3);

        assert_string_equal(seen, EXPECTED[round % 3]);
    }
}

/* describe_head holds the assertions. */
static void mutated_requests_are_refused_or_safe_to_write(void **state)
{
    static const char BYTES[] = "\r\n\0\t :;,0aF-\x7f\xff";
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int accepted = 0;

    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new(SAMPLES[round % 3]);

        for (int edits = g_rand_int_range(random, 1, 4); edits > 0; edits--) {
            int at = g_rand_int_range(random, 0, (int)text->len);

            g_string_erase(text, at, g_rand_int_range(random, 0, 2));
            g_string_insert_c(text, at, BYTES[g_rand_int_range(random, 0, sizeof BYTES - 1)]);
        }

        g_autofree char *seen = describe(text, random, 1 + round % 100);
        accepted += strchr(seen, '$') != NULL;
    }
    assert_in_range(accepted, 1000, 19000);
}

static void h2c_is_not_an_upgrade(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(GString) text =
        g_string_new("GET / HTTP/1.1\r\nHost: a\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n\r\n");
    g_autofree char *seen = describe(text, random, 100);

    assert_string_equal(seen, "[GET / at a to -]$");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(requests_read_the_same_in_any_pieces),
        cmocka_unit_test(mutated_requests_are_refused_or_safe_to_write),
        cmocka_unit_test(h2c_is_not_an_upgrade),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
