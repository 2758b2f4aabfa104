/* How much freed memory malloc holds on to. */
#pragma once

#include <stddef.h>

/* Call it first: large blocks then go back to the kernel as they are freed. */
void heap_init(void);

/* Notes a request body. For a second after a large one, large blocks are kept for reuse: in an upload of many
 * parts, fresh pages for each cost more than the copying does. */
void heap_note_body(size_t bytes);
