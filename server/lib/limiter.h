/* Rate limits by key. A key costs memory only until its allowance is whole again. */
#pragma once

#include "lib/base.h"

/* Zero-initialise it. */
typedef struct {
    GHashTable *whole_at; /* by key, when its allowance is whole again */
    unsigned sweep_at_size;
} Limiter;

/* `burst` uses at once, then one every `interval_s`. */
typedef struct {
    double interval_s;
    double burst;
} Rate;

/* Seconds until the key has a use left; 0 if it has one now. `now_s` never goes back. */
double limiter_wait(const Limiter *limiter, const char *key, Rate rate, double now_s);
/* A negative count gives uses back. */
void limiter_spend(Limiter *limiter, const char *key, Rate rate, double now_s, int uses);
void limiter_clear(Limiter *limiter);

static inline double monotonic_s(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}
