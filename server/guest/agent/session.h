/* A thread's agent process and its ACP session. There is at most one for each thread. It outlives a task, so
 * that the next starts at once, and ends after the launch's `idle_s` without a prompt.
 *
 * An agent's own refusal is ERROR_INTERNAL, its death ERROR_SANDBOX_UNAVAILABLE. */
#pragma once

#include "guest/agent/acp.h"

typedef struct Session Session;

typedef struct {
    void (*on_update)(void *data, const cJSON *update);
    /* To be answered with session_answer. */
    void (*on_permission)(void *data, const cJSON *request_id, const cJSON *params);
} SessionListener;

/* Makes the session of `request.thread_id` ready. A live one is used if its `launch` is the same; else the
 * agent is started and resumes `request.session_id`, or with `request.fork` copies it. A session that cannot
 * be resumed is replaced by a new one. `request` must outlive the call. After a cancel, close the session. */
Call *session_open(const cJSON *request, DoneFn *done, void *data);

/* The thread's ready session, or NULL. Borrowed until the loop's next turn. */
Session *session_find(const char *thread_id);
const char *session_id(const Session *session);
bool session_accepts_images(const Session *session);
/* The dollars that the agent has reported since the last call. */
double session_take_cost(Session *session);

/* Takes `blocks`, the prompt's ACP content. The listener gets `data` until `done` is called. A failure that
 * the agent reports as success is an error with an empty message. The call cannot be cancelled, but
 * session_interrupt asks the agent to end it and session_close does end it. */
void session_prompt(Session *session, cJSON *blocks, const SessionListener *listener, AcpDoneFn *done,
                    void *data);
void session_interrupt(Session *session);
/* A NULL option withdraws the request. */
void session_answer(Session *session, const cJSON *request_id, const char *option_id);

typedef enum {
    SESSION_END_AGENT, /* servers that it started run on */
    SESSION_END_ALL,
} SessionEnd;

/* Ends the thread's process, if it has one. A prompt under way does not call back. `done` may be NULL. */
Call *session_close(const char *thread_id, SessionEnd end, DoneFn *done, void *data);
