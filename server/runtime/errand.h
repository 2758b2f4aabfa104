/* One command in a container of its own, as root with no capabilities and no network. */
#pragma once

#include "lib/call.h"

typedef struct {
    const char *key; /* one errand with a key runs at a time; what a crash left of the last is removed */
    const char *image;
    const char *const *command;
    const char *folder; /* of the host, mounted at `mount` */
    const char *mount;
    bool writes; /* to that folder, as the host's root */
} Errand;

/* Any exit status but 0 is an error that quotes the output. */
typedef void ErrandFn(void *data, const char *output, const GError *error);

Call *errand_run(const Errand *errand, ErrandFn *done, void *data);
