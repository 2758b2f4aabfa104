/* Request bodies, and other programs' output. */
#include "fuzz.h"

void fuzz_set_up(void)
{
}

void fuzz_one(const char *bytes, size_t length)
{
    g_autoptr(GError) error = NULL;
    cJSON *strict = json_parse(bytes, length, &error);
    cJSON *lossy = json_parse_lossy(bytes, length, NULL);

    g_assert_true(strict ? !error && lossy : error && g_utf8_validate(error->message, -1, NULL));
    if (strict) {
        g_autofree char *first = json_print(strict);
        g_autofree char *second = json_print(lossy);

        g_assert_cmpstr(first, ==, second);
        fuzz_check_json(strict);
    }
    if (lossy)
        fuzz_check_json(lossy);
}
