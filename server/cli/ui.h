/* What sbx says. Results go to stdout; progress and errors go to stderr. sbx does one thing and exits, so
 * what it cannot go on from ends it, through `die`. */
#pragma once

#include "lib/json.h"

#include <stdio.h>
#include <stdlib.h>

#define EXIT_USAGE 2
/* For commands that pass on another program's exit code. */
#define EXIT_SBX_FAILED 125

typedef enum {
    PLAIN = 0,
    BOLD = 1,
    DIM = 2,
    RED = 31,
    GREEN = 32,
    YELLOW = 33,
} Style;

typedef struct {
    bool json;
    int failure_code;
    /* Optional: runs first in `die`. */
    void (*on_fatal)(const char *message);
} Ui;

extern Ui ui;

G_NORETURN void die(const char *format, ...) G_GNUC_PRINTF(1, 2);
G_NORETURN void die_errno(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* Does nothing for NULL. */
void die_on(const GError *error);
/* Ends the process as that signal would. */
G_NORETURN void die_by_signal(int number);

/* Control characters other than line breaks and tabs are dropped, as the text may come from a sandbox. The
 * style shows only on a terminal. */
void ui_print(FILE *to, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define note(format, ...) ui_print(stderr, DIM, format "\n", ##__VA_ARGS__)
/* A line on a terminal's stderr that the next output replaces. */
void ui_progress(const char *format, ...) G_GNUC_PRINTF(1, 2);
void ui_clear_progress(void);

/* One line of JSON on stdout. */
void ui_print_json(const cJSON *json);
/* With --json prints that, and otherwise the line, if it is not NULL. Returns EXIT_SUCCESS. */
int ui_result(const cJSON *json, const char *line);

/* A field for display: "" if it is missing. */
static inline const char *text_of(const cJSON *object, const char *key)
{
    return json_string(object, key) ?: "";
}

/* False, with errno set, if not all was written. */
bool write_all(int fd, const char *bytes, size_t length);
/* All of a descriptor, up to a limit. */
GString *read_all(int fd, size_t max_bytes, const char *what);
