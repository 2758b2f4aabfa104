/* What every file needs. Each process has one libev loop, EV_DEFAULT, on its main thread. */
#pragma once

#include <ev.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <unistd.h>

#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

static inline void fd_clear(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

static inline int fd_steal(int *fd)
{
    int stolen = *fd;

    *fd = -1;
    return stolen;
}

/* autoclose int fd = open(...); */
#define autoclose __attribute__((cleanup(fd_clear)))

/* Defines `const char name[]`: the text of a file, given by its path from the project's root.
 * meson.build says how to have a change of that file rebuild the program. */
#define EMBED(name, path)                                                                                    \
    __asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n.incbin \"" path                           \
            "\"\n.byte 0\n.popsection");                                                                     \
    extern const char name[]

static inline bool str_equal(const char *a, const char *b)
{
    return g_strcmp0(a, b) == 0;
}

static inline bool str_empty(const char *text)
{
    return !text || !*text;
}

/* Replaces an owned string with a copy of `value`, which may be NULL or the string itself. */
static inline void str_set(char **owned, const char *value)
{
    char *copy = g_strdup(value);

    g_free(*owned);
    *owned = copy;
}

/* The position of `name` in a NULL-terminated list, or -1. */
static inline int str_index(const char *const *names, const char *name)
{
    for (int i = 0; names[i]; i++)
        if (str_equal(names[i], name))
            return i;
    return -1;
}

/* Wall-clock time. */
static inline int64_t now_ms(void)
{
    return g_get_real_time() / 1000;
}
