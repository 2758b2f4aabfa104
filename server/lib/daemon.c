#include "lib/daemon.h"

#include "lib/heap.h"
#include "lib/latency.h"
#include "lib/log.h"

#include <link.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#define START_UP_S 1.5
#define TRIM_INTERVAL_S 5

/* libcurl brings some thirty libraries, whose code runs once, as they load. Their pages can be read again. */
static int unmap_code(struct dl_phdr_info *object, size_t size, void *data)
{
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);

    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = (object->dlpi_addr + segment->p_vaddr + page - 1) & ~(page - 1);
        uintptr_t end = (object->dlpi_addr + segment->p_vaddr + segment->p_memsz) & ~(page - 1);

        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W) && end > start)
            madvise((void *)start, end - start, MADV_DONTNEED); // NOLINT(performance-no-int-to-ptr)
    }
    return 0;
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    static bool started;

    /* malloc by itself returns only the end of the heap, so one burst would set the size for good. */
    malloc_trim(0);
    if (!started)
        dl_iterate_phdr(unmap_code, NULL);
    started = true;
}

bool daemon_prepare(const char *name, GError **error)
{
    static ev_timer timer;
    struct rlimit descriptors;

    signal(SIGPIPE, SIG_IGN);
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    heap_init();
    latency_prefer_low();
    ev_timer_init(&timer, on_tick, START_UP_S, TRIM_INTERVAL_S);
    ev_timer_start(EV_DEFAULT, &timer);
    return log_init(name, error);
}
