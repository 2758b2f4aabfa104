/* sandbox.yaml: the one set of rules by which it is both validated and run. */
#pragma once

#include "lib/json.h"

#define MANIFEST_FILE "sandbox.yaml"
#define MANIFEST_MAX_BYTES (256 * KIB)
#define MANIFEST_MAX_WORKERS 32
#define MANIFEST_MAX_RELEASE_TIMEOUT_S 3600
#define MANIFEST_WEB_NAME "web"
#define MANIFEST_DEFAULT_WEB "[ -d node_modules ] || pnpm install; pnpm dev"
#define MANIFEST_DEFAULT_BUILD "pnpm build"

typedef struct {
    char *name;
    char *command;
    bool restart_after_task;
    bool is_service;   /* then `name` is one of MANIFEST_SERVICES, and `command` is empty */
    int port;          /* 0 for a worker */
    char *health_path; /* NULL for a worker */
} ManifestProcess;

typedef struct {
    const char *name;
    const char *variable; /* which the app finds `url` in */
    const char *url;
} ManifestService;

/* Ends with {0}. */
extern const ManifestService MANIFEST_SERVICES[];

/* The `release` section. What it leaves out is NULL. */
typedef struct {
    char *build; /* "" for none */
    char *command;
    char *folder; /* `static`, which excludes `command` */
    char *migration;
    char *data;
    char *health_path;
    int timeout_s;
} ManifestRelease;

typedef struct {
    GPtrArray *errors;    /* of "line N: ..."; if there are any, the rest must not be run */
    GPtrArray *warnings;  /* likewise */
    bool is_default;      /* there was no file, or nothing in it */
    GPtrArray *processes; /* of ManifestProcess: the web process, if any, the workers, the services */
    bool has_services;
    const ManifestProcess *web; /* or NULL */
    char *build_command;        /* "" for none */
    int build_timeout_s;
    ManifestRelease release;
    cJSON *declared; /* the processes as the file gives them, without defaults; NULL if it is not YAML */
} Manifest;

/* Never NULL. `text` is NULL for a missing file. RUNTIMED_* in `env`, an object that may be NULL, replace the
 * built-in defaults. */
Manifest *manifest_parse(const char *text, size_t length, const cJSON *env);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

static inline bool manifest_is_valid(const Manifest *manifest)
{
    return manifest->errors->len == 0;
}

const ManifestProcess *manifest_find(const Manifest *manifest, const char *name);
/* Whether a process may have this name: [A-Za-z0-9_-]{1,64}. */
bool manifest_is_name(const char *text);

/* Adds `workers` and, if there are any, `services`, in the file's form. */
void manifest_add_workers_and_services(const Manifest *manifest, cJSON *json);
/* {valid, errors, warnings, parsed?, effective?} */
cJSON *manifest_to_validation(const Manifest *manifest);
