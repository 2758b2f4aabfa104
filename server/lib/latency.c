#include "lib/latency.h"

#include <linux/sched.h>
#include <linux/sched/types.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SLICE_NS 300000

void latency_prefer_low(void)
{
    struct sched_attr attributes = {
        .size = sizeof attributes,
        .sched_policy = SCHED_NORMAL,
        .sched_flags = SCHED_FLAG_RESET_ON_FORK,
        .sched_nice = getpriority(PRIO_PROCESS, 0),
        .sched_runtime = SLICE_NS,
    };

    syscall(SYS_sched_setattr, 0, &attributes, 0);
}
