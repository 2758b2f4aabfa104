/* Puts skills where the agents look for them in the home. Each version of a skill is a folder in
 * ~/.runtimed/skills, with a link to it in each of those places. What the user put there is left alone. */
#pragma once

#include "guest/agent/journal.h"

/* `skills` maps names to {content, files?} or {git}. Both arguments must outlive the call, which never fails:
 * a skill that cannot be had is left out, with a notice. */
Call *skills_deliver(const cJSON *skills, Journal *journal, DoneFn *done, void *data);
