/* Background commands: they outlive the request that starts them, and keep the end of their output. */
#pragma once

#include "guest/http.h"
#include "guest/launch.h"

typedef struct Command Command;

/* With `keep_awake`, the sandbox does not sleep while it runs. */
Command *command_start(const Launch *launch, bool keep_stdin_open, bool keep_awake, GError **error);
/* Borrowed until the loop's next turn. */
Command *command_find(const char *id, GError **error);
/* Kills it if it runs, forgets it, and then calls back. */
Call *command_delete(Command *command, DoneFn *done, void *data);

/* ERROR_CONFLICT if it has ended. */
bool command_signal(Command *command, int signal, GError **error);
bool command_write_input(Command *command, GBytes *bytes, bool then_close, GError **error);

/* Calls back once it has ended, or after `timeout_s`. */
Call *command_await(Command *command, double timeout_s, DoneFn *done, void *data);

/* Answers with events: the output from byte `since` on, and then the exit. The command waits for a reader
 * that is slow, as it would for a pipe. */
bool command_attach(Command *command, Request *req, int64_t since, GError **error);

cJSON *command_to_json(const Command *command);
/* Adds stdout, stderr and truncated. */
void command_add_output(const Command *command, cJSON *object, bool as_base64);

/* Newest first. */
cJSON *commands_to_json(void);
int commands_count_busy(void);
