/* Structured logs: one JSON object a line on stderr. Safe from any thread. */
#pragma once

#include "lib/json.h"

typedef enum {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
} LogLevel;

/* Names the process in each line and reads SANDBOXD_LOG_LEVEL. */
bool log_init(const char *process, GError **error);

bool log_enabled(LogLevel level);

/* A fixed message, then pairs of name and string value; a NULL value is left out:
 * log_warn("wake failed", "sandbox", id, "error", error->message); */
#define log_debug(...) log_write(LOG_LEVEL_DEBUG, __VA_ARGS__, NULL)
#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__, NULL)
#define log_warn(...) log_write(LOG_LEVEL_WARN, __VA_ARGS__, NULL)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__, NULL)

/* A number as a value; it lives until the end of the enclosing block. */
#define LOG_INT(value) log_format_int((char[24]){0}, value)

void log_write(LogLevel level, const char *message, ...) G_GNUC_NULL_TERMINATED;
const char *log_format_int(char buffer[24], int64_t value);
