/* What the control plane has told this sandbox, its paths, and its children's environment. */
#pragma once

#include "lib/json.h"

/* These live as long as the process. */
const char *config_home(void);
const char *config_workspace_dir(void); /* ~/workspace */
const char *config_app_dir(void);       /* ~/workspace/app */
const char *config_state_dir(void);     /* ~/.runtimed */

/* The body of the last PUT /config, or NULL before the first. Borrowed until the loop's next turn. */
const cJSON *config_json(void);
/* Takes `json`. */
void config_replace(cJSON *json);

/* Completes the image's environment with what lasts in the home and lies in layers. Call it before any thread
 * starts. */
void config_extend_environment(void);
/* Adds to the image's environment for children. */
void config_add_to_image(const char *name, const char *value);

/* Takes an object of strings, for the environments below. */
void config_set_defaults(cJSON *variables);
/* The image's environment, then the defaults, the app's `runtime_env`, the sandbox's `env`, and `extra` (an
 * object of strings, or NULL). */
GStrv config_environment(const cJSON *extra);
/* The same with the app's `agent_env`. */
GStrv config_agent_environment(void);

/* The argv that runs `script` in a login shell or, for NULL, starts one: bash if the image has it, else sh.
 */
GStrv config_shell(const char *script);
