#include "guest/files/charset.h"

#include <langinfo.h>

static _Thread_local bool names_are_bytes;

char *real_langinfo(nl_item item) __asm__("__real_nl_langinfo");
char *wrapped_langinfo(nl_item item) __asm__("__wrap_nl_langinfo");

char *wrapped_langinfo(nl_item item)
{
    return item == CODESET && !names_are_bytes ? "UTF-8" : real_langinfo(item);
}

void charset_set_utf8(bool is_utf8)
{
    names_are_bytes = !is_utf8;
}
