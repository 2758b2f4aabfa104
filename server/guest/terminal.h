/* Programs on a pseudo-terminal, and the WebSockets that view them. One with a name lives until its program
 * ends, and is remembered after that; one without is hung up when its viewer leaves. */
#pragma once

#include "guest/http.h"
#include "guest/launch.h"

#define TERMINAL_MAX_CELLS 10000 /* across or down */

typedef struct Terminal Terminal;

typedef struct {
    int64_t cols;
    int64_t rows;
} TerminalSize;

/* A NULL `name` makes an unnamed one, which must be attached to at once. It replaces a terminal of the same
 * name that has ended; one that runs is ERROR_CONFLICT. */
Terminal *terminal_start(const char *name, const Launch *launch, TerminalSize size, GError **error);
/* Borrowed until the loop's next turn. */
Terminal *terminal_find(const char *name, GError **error);
bool terminal_is_running(const Terminal *terminal);
/* Hangs it up, ends all that it started, forgets it, and then calls back. */
Call *terminal_delete(Terminal *terminal, DoneFn *done, void *data);

/* Takes a request that has passed websocket_check. */
bool terminal_attach(Terminal *terminal, Request *req, GError **error);

/* ERROR_CONFLICT if it has ended. */
bool terminal_write(Terminal *terminal, const char *bytes, size_t length, GError **error);
/* A 0 leaves that side as it is. */
bool terminal_resize(Terminal *terminal, TerminalSize size, GError **error);
/* To the job in the foreground. */
bool terminal_signal(Terminal *terminal, int signal, GError **error);

/* Reads `cols` and `rows`, leaving what is absent as it is. */
bool terminal_read_size(const cJSON *object, TerminalSize *size, GError **error);

cJSON *terminal_to_json(const Terminal *terminal);
/* The named ones, newest first. */
cJSON *terminals_to_json(void);
/* An interactive shell ignores SIGTERM, but not this. */
void terminals_hang_up(void);
