#include "guest/agent/journal.h"

#include "lib/task_limits.h"

#include <string.h>

struct Journal {
    GPtrArray *lines;
    size_t bytes;
    bool dropping_details;
    bool finished;
    Waiters readers;
};

Journal *journal_new(void)
{
    Journal *journal = g_new0(Journal, 1);

    journal->lines = g_ptr_array_new_with_free_func(g_free);
    return journal;
}

void journal_free(Journal *journal)
{
    g_autoptr(GError) error = error_new(ERROR_NOT_FOUND, "the task is gone");

    waiters_finish(&journal->readers, error);
    g_ptr_array_unref(journal->lines);
    g_free(journal);
}

/* False if the event would take the journal past either bound. */
static bool append(Journal *journal, const char *type, cJSON *data, size_t max_bytes, size_t max_events)
{
    g_autoptr(cJSON) event = cJSON_CreateObject();

    g_assert(!journal->finished);
    json_add_int(event, "n", journal->lines->len);
    json_add_string(event, "type", type);
    json_add(event, "data", data);

    g_autofree char *text = json_print(event);
    size_t length = strlen(text) + 1;
    if (length > TASK_MAX_EVENT_BYTES || journal->bytes + length > max_bytes ||
        journal->lines->len >= max_events)
        return false;

    g_ptr_array_add(journal->lines, g_strconcat(text, "\n", NULL));
    journal->bytes += length;
    journal->finished = str_equal(type, "done");
    waiters_finish(&journal->readers, NULL);
    return true;
}

void journal_add(Journal *journal, const char *type, cJSON *data)
{
    append(journal, type, data, TASK_MAX_JOURNAL_BYTES - TASK_MAX_EVENT_BYTES, TASK_MAX_EVENTS - 1);
}

void journal_add_phase(Journal *journal, const char *phase)
{
    cJSON *data = cJSON_CreateObject();

    json_add_string(data, "phase", phase);
    journal_add(journal, "status", data);
}

void journal_add_notice(Journal *journal, const char *text)
{
    cJSON *data = cJSON_CreateObject();

    json_add_text(data, "text", text, strlen(text));
    journal_add(journal, "notice", data);
}

void journal_add_detail(Journal *journal, const char *type, cJSON *data)
{
    if (journal->dropping_details) {
        cJSON_Delete(data);
    } else if (!append(journal, type, data, TASK_MAX_JOURNAL_BYTES / 2, TASK_MAX_EVENTS / 2)) {
        journal->dropping_details = true;
        journal_add_notice(journal,
                           "This task has said too much: its further text and tool calls are left out.");
    }
}

void journal_finish(Journal *journal, cJSON *result)
{
    if (!append(journal, "done", result, TASK_MAX_JOURNAL_BYTES, TASK_MAX_EVENTS))
        g_error("a task's result is too large");
}

size_t journal_count(const Journal *journal)
{
    return journal->lines->len;
}

bool journal_is_finished(const Journal *journal)
{
    return journal->finished;
}

const char *journal_line(const Journal *journal, size_t n, size_t *length)
{
    const char *line = journal->lines->pdata[n];

    *length = strlen(line);
    return line;
}

Call *journal_wait(Journal *journal, DoneFn *done, void *data)
{
    return waiters_add(&journal->readers, done, data);
}
