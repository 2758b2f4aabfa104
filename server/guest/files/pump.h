/* A reply of any length, made on threads in short turns and no faster than the client reads. A slow client
 * therefore holds no thread, and one that leaves ends the work. */
#pragma once

#include "guest/http.h"
#include "lib/work.h"

typedef struct {
    WorkLane lane;
    const char *content_type;
    const char *disposition; /* copied; may be NULL */
    /* Runs on a thread, does a small piece of work, and may append to `out`. An error in the first turn is
     * the reply; a later one cuts the connection. */
    bool (*step)(void *state, GString *out, bool *done, GError **error);
    GDestroyNotify free_state;
} PumpSpec;

/* Takes `state`. Returns true, for a handler to return. */
bool pump_start(Request *req, const PumpSpec *spec, void *state);

/* For steps that write JSON. The first takes an object and leaves it open, with `"key":` at its end. */
void pump_open_object(GString *out, cJSON *object, const char *key);
/* Takes `json`. */
void pump_append_json(GString *out, cJSON *json);
