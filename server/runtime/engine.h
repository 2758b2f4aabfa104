/* Calls to the Docker Engine API, with deadlines and bounded concurrency. */
#pragma once

#include "lib/http_client.h"

/* Each lane has its own queue, so a resume never waits behind a start. */
typedef enum {
    LANE_SETUP, /* runs while the engine counts as away */
    LANE_QUICK,
    LANE_START,
    LANE_STOP,
} EngineLane;

/* `reply` is NULL if there is no body. A refusal is an error with the engine's message: ERROR_NOT_FOUND for
 * 404, ERROR_CONFLICT for 409. No reply at all is ERROR_UNAVAILABLE. */
typedef void EngineFn(void *data, const cJSON *reply, const GError *error);

/* `body` is copied and may be NULL. The path has no version prefix. */
Call *engine_call(EngineLane lane, const char *method, const cJSON *body, EngineFn *done, void *data,
                  const char *path_format, ...) G_GNUC_PRINTF(6, 7);

/* Checks that the engine answers, and settles the API version. */
Call *engine_ping(DoneFn *done, void *data);
/* A GET with no deadline; `request` has the streaming callbacks. */
Call *engine_stream(const char *path, HttpRequest request, HttpDoneFn *done, void *data);

/* Fails all calls, now and to come, with a copy of `reason`. It starts out that way. */
void engine_set_away(const GError *reason);
/* Lets calls through. `on_silence` runs whenever one gets no reply. */
void engine_set_present(void (*on_silence)(void));
