/* Which paths of the app the file API changes while a task runs, so that they are not taken for the agent's
 * work. */
#pragma once

#include "lib/base.h"

typedef struct EditLog EditLog;

/* Until it is closed, each changed file or folder is appended to `file`: once, relative to the app directory,
 * and ended by a NUL. Past a bound, "." stands for all the rest. The file is made when first needed. */
EditLog *edit_log_open(const char *file);
void edit_log_close(EditLog *log);

/* `full` is as place_resolve gives it. For any thread; blocks. */
void edits_note(const char *full);
