/* Settings that the operator can change through the API. An edit is stored, and outranks the environment. */
#pragma once

#include "core/core.h"

typedef enum {
    SETTING_BOOL,
    SETTING_INT,
    SETTING_NUMBER,
    SETTING_STRING,     /* `max` is its length */
    SETTING_STRINGS,    /* a list; `max` is how many */
    SETTING_STRING_MAP, /* edits are merged in, and "" removes a key; `max` is a value's length */
} SettingType;

typedef struct {
    const char *path; /* "group.name" */
    SettingType type;
    double min;
    double max;
    /* A further check of an edit that has the right type. May be NULL. */
    bool (*check)(const cJSON *value, GError **error);
} Setting;

extern const Module SETTINGS_MODULE;

/* Call it from a module's `check`. Takes `initial`, the value until someone edits it. */
void settings_define(Setting setting, cJSON *initial);

/* Borrowed until the next edit. */
const cJSON *settings_get(const char *path);
double settings_number(const char *path);
bool settings_bool(const char *path);

/* Applies {"group":{"name":value}}, all of it or nothing. */
bool settings_edit(const cJSON *edits, GError **error);

/* The value that `edit`, an item of `group`, would give the setting, if it passes its checks. */
cJSON *settings_read_edit(const char *path, const cJSON *group, const cJSON *edit, GError **error);

/* Told of each edit once it is in force. It lasts as long as the process. */
void settings_observe(void (*observer)(const cJSON *edits));

/* Adds every value under its group, and the list `editable`. */
void settings_describe(cJSON *into);

/* Lets a module add read-only facts to that description. */
void settings_extend(void (*describe)(cJSON *into));

/* The object at `group` in a description, made if it is not there yet. */
cJSON *settings_group(cJSON *description, const char *group);

/* Values that the server keeps for itself; a name has no dot. */
const char *settings_recall(const char *name);
bool settings_remember(const char *name, const char *value, GError **error);
