#include "lib/id.h"

#include <string.h>
#include <sys/random.h>

#define TIME_DIGITS 10

static const char DIGITS[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

void random_fill(void *buffer, size_t length)
{
    if (getentropy(buffer, length) != 0)
        g_error("the kernel gave no random bytes");
}

Id id_new(void)
{
    Id id = {0};
    uint8_t random[ID_LENGTH - TIME_DIGITS];
    uint64_t time = (uint64_t)now_ms();

    for (int i = TIME_DIGITS - 1; i >= 0; i--, time >>= 5)
        id.text[i] = DIGITS[time & 31];
    random_fill(random, sizeof random);
    for (size_t i = 0; i < sizeof random; i++)
        id.text[TIME_DIGITS + i] = DIGITS[random[i] & 31];
    return id;
}

bool id_parse(const char *text, size_t length, Id *out)
{
    if (length != ID_LENGTH || text[0] > '7')
        return false;
    for (size_t i = 0; i < length; i++) {
        out->text[i] = g_ascii_toupper(text[i]);
        if (!memchr(DIGITS, out->text[i], sizeof DIGITS - 1))
            return false;
    }
    out->text[ID_LENGTH] = '\0';
    return true;
}

char *base64url_encode(const void *bytes, size_t length)
{
    char *text = g_base64_encode(bytes, length);

    text[strcspn(text, "=")] = '\0';
    return g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
}

uint8_t *base64url_decode(const char *text, size_t length, size_t *size)
{
    g_autofree char *padded = g_strdup_printf("%.*s%.*s", (int)length, text, (int)(-length % 4), "===");

    return g_base64_decode(g_strdelimit(g_strdelimit(padded, "-", '+'), "_", '/'), size);
}

char *token_new(const char *prefix)
{
    uint8_t random[32];

    random_fill(random, sizeof random);
    g_autofree char *text = base64url_encode(random, sizeof random);
    return g_strconcat(prefix, text, NULL);
}

bool token_equal(const char *given, const char *expected)
{
    if (!given || !expected || strlen(given) != strlen(expected))
        return false;

    volatile uint8_t difference = 0;
    for (size_t i = 0; expected[i]; i++)
        difference |= (uint8_t)(given[i] ^ expected[i]);
    return difference == 0;
}
