/* What the files at the top of a project say about it. Blocks. */
#pragma once

#include "lib/json.h"

typedef struct {
    char *folder;
    cJSON *package;      /* package.json, or NULL */
    GPtrArray *warnings; /* of strings */
} Project;

Project *project_open(const char *folder);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* The first of an array of names that is a file there, or NULL. */
const char *project_find_file(const Project *project, const cJSON *names);
/* As UTF-8 with no BOM. NULL if the file is missing, unreadable or larger than 2 MiB. */
char *project_read_text(const Project *project, const char *name);
/* The name of the file that lists a "node" or "python" dependency, or NULL. */
const char *project_find_dependency(const Project *project, const char *language, const char *name);
