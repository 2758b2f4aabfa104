#include "lib/log.h"

#include "lib/env.h"

#include <inttypes.h>
#include <stdio.h>

static const char *const LEVELS[] = {"debug", "info", "warn", "error", NULL};

static const char *process_name;
static int threshold = LOG_LEVEL_INFO;

bool log_init(const char *process, GError **error)
{
    process_name = process;
    return env_read_choice("SANDBOXD_LOG_LEVEL", LEVELS, &threshold, error);
}

bool log_enabled(LogLevel level)
{
    return (int)level >= threshold;
}

void log_write(LogLevel level, const char *message, ...)
{
    if (!log_enabled(level))
        return;

    g_autoptr(cJSON) line = cJSON_CreateObject();
    va_list pairs;

    json_add_time(line, "time", now_ms());
    json_add_string(line, "level", LEVELS[level]);
    json_add_string(line, "process", process_name);
    json_add_string(line, "msg", message);
    va_start(pairs, message);
    for (const char *name; (name = va_arg(pairs, const char *));)
        json_add_string(line, name, va_arg(pairs, const char *));
    va_end(pairs);

    g_autofree char *text = json_print(line);
    fprintf(stderr, "%s\n", text);
}

const char *log_format_int(char buffer[24], int64_t value)
{
    g_snprintf(buffer, 24, "%" PRId64, value);
    return buffer;
}
