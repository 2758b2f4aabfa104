#include "lib/heap.h"

#include "lib/base.h"

#include <malloc.h>

#define LARGE_BYTES (512 * KIB)
#define LARGEST_HEAP_BLOCK_BYTES (32 * MIB) /* glibc takes no more */
#define KEPT_BYTES (64 * MIB)
#define KEEP_S 1.0

static ev_timer timer;

static void set_thresholds(size_t own_mapping_bytes, size_t kept_bytes)
{
    mallopt(M_MMAP_THRESHOLD, (int)own_mapping_bytes);
    mallopt(M_TRIM_THRESHOLD, (int)kept_bytes);
}

static void on_burst_over(struct ev_loop *loop, ev_timer *watcher, int events)
{
    ev_timer_stop(loop, watcher);
    set_thresholds(LARGE_BYTES, LARGE_BYTES);
    malloc_trim(0);
}

void heap_init(void)
{
    set_thresholds(LARGE_BYTES, LARGE_BYTES);
    /* Threads here allocate little, and each arena of their own would keep its peak. */
    mallopt(M_ARENA_MAX, 1);
}

void heap_note_body(size_t bytes)
{
    if (bytes < LARGE_BYTES)
        return;
    if (!ev_is_active(&timer)) {
        set_thresholds(LARGEST_HEAP_BLOCK_BYTES, KEPT_BYTES);
        ev_timer_init(&timer, on_burst_over, 0, KEEP_S);
    }
    ev_timer_again(EV_DEFAULT, &timer);
}
