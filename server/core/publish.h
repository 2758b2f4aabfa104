/* Changing which release an app serves. An app has one such change under way at most; once begun it goes on,
 * and a cancel only drops the callback. These return NULL if they cannot begin. */
#pragma once

#include "core/releases.h"

/* `fields` is the request's body, and *id gets the release's id. */
typedef Call *RolloutFn(const cJSON *app, const cJSON *fields, Id *id, DoneFn *done, void *data,
                        GError **error);

/* Builds the current sandbox's workspace. */
RolloutFn publish_start;
/* Goes to `release_id`, or to the release before the live one. */
RolloutFn rollback_start;

bool publish_withdraw(const cJSON *app, GError **error);
