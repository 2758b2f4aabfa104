/* Runs a template's app in a sandbox of no tenant until it answers. Neither operation can be cancelled. */
#pragma once

#include "core/sandbox.h"

/* Leaves that sandbox paused. The callback borrows it. */
typedef void WarmFn(void *data, Sandbox *member, const GError *error);
void warm_member(const char *template, WarmFn *done, void *data);

/* Keeps only its home, with the caches that the first start filled, as the volume `name`. */
void warm_starter(const char *template, const char *name, WarmFn *done, void *data);
