/* What can be done on the desktop, by the API and by agents alike. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"

typedef struct {
    const char *name;
    const char *description;
    const char *schema; /* the members of its fields' JSON Schema, other than `type` */
    bool (*add_command)(const cJSON *fields, GStrvBuilder *argv, GError **error);
} Action;

/* Ends with {0}. */
extern const Action ACTIONS[];

const Action *action_find(const char *name, GError **error);

/* `png` is empty except for a screenshot, and NULL with an error. */
typedef void ActionFn(void *data, const GString *png, const GError *error);
Call *action_start(const Action *action, const cJSON *fields, ActionFn *done, void *data, GError **error);
