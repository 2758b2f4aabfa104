/* A home's first files. */
#pragma once

#include "lib/call.h"

/* Once per home: adds what the home lacks of the image's skeleton, and fills an empty app directory from the
 * image's template of that name, if there is one. Each part appears whole or not at all. */
Call *seed_start(const char *template, DoneFn *done, void *data);
