/* A supervised process's output, in ~/.runtimed: <name>.log, the file before it as <name>.log.1, and the end
 * of the last failed run as <name>.crash.log. */
#pragma once

#include "guest/http.h"

typedef struct ProcessLog ProcessLog;

ProcessLog *process_log_new(const char *name);
/* Ends its followers' replies. */
void process_log_free(ProcessLog *log);

/* Output that the disk does not take is lost; the process is never held up. */
void process_log_write(ProcessLog *log, const char *bytes, size_t length);
/* A line of our own. */
void process_log_note(ProcessLog *log, const char *format, ...) G_GNUC_PRINTF(2, 3);
void process_log_begin_run(ProcessLog *log);
void process_log_keep_crash(ProcessLog *log);

/* The last lines, as an array of strings; NULL if there is no such log. `name` must be a valid one. */
cJSON *process_log_read(const char *name, bool crash, int lines);
/* Answers with events: the last lines, then each new one. */
void process_log_follow(ProcessLog *log, Request *req, int lines);
