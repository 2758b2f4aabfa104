/* Changes to other programs' settings that can be taken back. The changes to all files are worked out before
 * any is written. */
#pragma once

#include "cli/ui.h"

/* A list of {path, original, text, changes: [{keys, before, after}]}, which can be stored as it is. The
 * format of a file follows from its name. Each function dies, naming the file, if that cannot be understood.
 */
typedef cJSON SettingsFiles;

/* The setting's text, or NULL. */
char *settings_get(SettingsFiles *files, const char *path, const char *const *keys);
void settings_set(SettingsFiles *files, const char *path, const char *const *keys, const char *value);
/* Adds an item to a list in a JSON file, and returns its position. */
int settings_append(SettingsFiles *files, const char *path, const char *const *keys, const cJSON *item);
void settings_write(const SettingsFiles *files);

/* Begins the empty `files` by taking back `earlier`; it writes nothing. A file that is as it was written gets
 * its old bytes back. In one that was edited since, each setting that still has our value gets its old one.
 */
void settings_revert(SettingsFiles *files, const SettingsFiles *earlier);

/* Whole or not at all. A symlink is followed, and a file that exists keeps its mode. */
void write_file(const char *path, const char *text, int mode);
/* NULL if there is no such file. */
char *read_file(const char *path);
