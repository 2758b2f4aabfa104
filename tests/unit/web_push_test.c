#include "unit.h"

#include "lib/id.h"
#include "lib/web_push.h"

/* The example in section 5 of RFC 8291. */
#define POINT "BCVxsr7N_eNgVRqvHtD0zTZsEc6-VV-JvLexhqUzORcxaOzi6-AYWXvTBHm4bjyPjs7Vd8pZGH6SRpkNtoIAiw4"
#define AUTH "BTBZMqHH6r4Tts7J_aSIgg"

static void decode_into(void *out, const char *text)
{
    size_t length = 0;
    g_autofree uint8_t *bytes = base64url_decode(text, strlen(text), &length);

    memcpy(out, bytes, length);
}

static void encrypts_as_the_rfc_does(void **state)
{
    PushReceiver receiver;
    PushSender sender;

    assert_true(push_receiver_parse(POINT, AUTH, &receiver, NULL));
    decode_into(sender.private_key.bytes, "yfWPiYE-n46HLnH0KqZOF1fJJU3MYrct3AELtAQ-oRw");
    decode_into(sender.salt, "DGv6ra1nlYgDCS1FRnbzlw");

    g_autoptr(GBytes) message = push_encrypt(&receiver, &sender, "When I grow up, I want to be a watermelon");
    g_autofree char *text = base64url_encode(g_bytes_get_data(message, NULL), g_bytes_get_size(message));
    assert_string_equal(text, "DGv6ra1nlYgDCS1FRnbzlwAAEABBBP4z9KsN6nGRTbVYI_c7VJSPQTBtkgcy27ml"
                              "mlMoZIIgDll6e3vCYLocInmYWAmS6TlzAC8wEqKK6PBru3jl7A_yl95bQpu6cVPT"
                              "pK4Mqgkf1CXztLVBSt2Ks3oZwbuwXPXLWyouBWLVWGNWQexSgSxsj_Qulcy4a-fN");
}

static void the_longest_text_fills_4096_bytes_under_any_key(void **state)
{
    g_autofree char *text = g_strnfill(PUSH_MAX_TEXT_BYTES, 'x');
    PushReceiver receiver;
    PushSender sender;

    memset(&sender, 0xff, sizeof sender);
    assert_true(push_receiver_parse(POINT "=", AUTH "==", &receiver, NULL));
    g_autoptr(GBytes) message = push_encrypt(&receiver, &sender, text);
    assert_int_equal(g_bytes_get_size(message), 4096);
}

static void refuses_keys_that_are_damaged(void **state)
{
    PushReceiver receiver;

    for (size_t i = 0; i + 1 < strlen(POINT); i++) {
        char point[] = POINT;

        point[i] = point[i] == 'A' ? 'B' : 'A';
        assert_false(push_receiver_parse(point, AUTH, &receiver, NULL));
        point[i] = '\0';
        assert_false(push_receiver_parse(point, AUTH, &receiver, NULL));
    }
    assert_false(push_receiver_parse(POINT, AUTH "AAAA", &receiver, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(encrypts_as_the_rfc_does),
        cmocka_unit_test(the_longest_text_fills_4096_bytes_under_any_key),
        cmocka_unit_test(refuses_keys_that_are_damaged),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
