/* Reads the commands that open a git-receive-pack request; see gitprotocol-pack(5). */
#pragma once

#include "lib/json.h"

typedef enum {
    PUSH_INCOMPLETE,
    PUSH_ALLOWED,
    PUSH_REFUSED,
} PushVerdict;

/* Judges the start of a body. All that it may ask for is to set `ref` to `commit`, where the ref is absent or
 * at one of `previous`, which has spaces between: the fields of `allowed`. */
PushVerdict git_push_judge(const char *bytes, size_t length, const cJSON *allowed);
