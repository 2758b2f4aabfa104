/* An agent's output, through the ACP client and the transcript to a task's journal. */
#include "fuzz.h"

#include "guest/agent/acp.h"
#include "guest/agent/transcript.h"
#include "lib/task_limits.h"

#include <fcntl.h>

typedef struct {
    Acp *acp;
    Transcript *transcript;
    int agent_in;
    int agent_out;
    int answered;
} Session;

void fuzz_set_up(void)
{
}

static void on_notification(void *data, const char *method, const cJSON *params)
{
    transcript_update(((Session *)data)->transcript, json_item(params, "update"));
}

static bool on_request(void *data, const cJSON *id, const char *method, const cJSON *params)
{
    Session *session = data;

    if (!str_equal(method, "session/request_permission"))
        return false;
    fuzz_check_json(transcript_describe_tool(session->transcript, json_item(params, "toolCall")));
    acp_reply(session->acp, id, cJSON_CreateObject());
    return true;
}

static void on_broken(void *data, const GError *error)
{
    g_error("no input is long enough to break the connection: %s", error->message);
}

static void on_turn_done(void *data, const cJSON *result, const GError *error)
{
    Session *session = data;

    session->answered++;
    transcript_end_turn(session->transcript, json_item(result, "usage"));
}

static void say(void *data, const char *bytes, size_t length)
{
    const Session *session = data;
    char heard[4 * KIB];

    g_assert_cmpint(write(session->agent_out, bytes, length), ==, length);
    ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    while (read(session->agent_in, heard, sizeof heard) > 0)
        continue;
}

void fuzz_one(const char *bytes, size_t length)
{
    static const AcpHandler HANDLER = {on_notification, on_request, on_broken};
    g_autoptr(GError) closed = error_new(ERROR_CONFLICT, "closed");
    Journal *journal = journal_new();
    int to_agent[2];
    int from_agent[2];

    g_assert_true(pipe2(to_agent, O_NONBLOCK) == 0 && pipe2(from_agent, O_NONBLOCK) == 0);

    Session session = {acp_new(to_agent[1], from_agent[0], &HANDLER, &session),
                       transcript_new(journal, "/app"), to_agent[0], from_agent[1], 0};
    acp_call(session.acp, "session/prompt", NULL, on_turn_done, &session);
    fuzz_feed(bytes, length, 50 * fuzz_piece_size(length), say, &session);
    acp_close(session.acp, closed);
    ev_run(EV_DEFAULT, EVRUN_NOWAIT);
    g_assert_cmpint(session.answered, ==, 1);
    fuzz_check_json(transcript_tokens(session.transcript));

    /* The control plane fails a task over any event that it cannot read. */
    for (size_t n = 0, size = 0; n < journal_count(journal); n++) {
        const char *line = journal_line(journal, n, &size);
        g_autoptr(cJSON) event = json_parse(line, size, NULL);

        g_assert_true(size <= TASK_MAX_EVENT_BYTES && cJSON_IsObject(json_item(event, "data")));
        g_assert_cmpint(json_int(event, "n"), ==, n);
    }
    transcript_free(session.transcript);
    journal_free(journal);
    close(session.agent_in);
    close(session.agent_out);
}
