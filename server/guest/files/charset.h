/* libarchive converts names to and from the locale's character set, and a sandbox's image need not have any
 * locale. The linker therefore sends its calls of nl_langinfo here. */
#pragma once

#include <stdbool.h>

/* Tells libarchive, on this thread, whether names are UTF-8, as they are at first, or bytes of no known set.
 */
void charset_set_utf8(bool is_utf8);
