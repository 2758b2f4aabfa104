/* The configuration's `setup`, from a devcontainer.json: variables, a user and lifecycle commands. */
#pragma once

#include "guest/http.h"

/* Call it once. Runs the commands that this home has not had yet, in order until one fails, then calls
 * `on_ready`: at once if there are none. The commands of each start run on beside the app. The app's
 * services start before any command. */
void hooks_start(void (*on_ready)(void));

/* Takes `argv`, and gives the command that runs it as the setup's user. */
GStrv hooks_as_user(GStrv argv);

/* GET /setup?offset=N: {output, offset, done, error} */
HandlerFn hooks_report;
