#include "guest/detect/project.h"

#include "guest/files/content.h"

#include <stdlib.h>
#include <string.h>

static const char *const PYTHON_LISTS[] = {"requirements.txt", "pyproject.toml", "Pipfile", NULL};

Project *project_open(const char *folder)
{
    Project *project = g_new(Project, 1);

    *project = (Project){.folder = g_strdup(folder), .warnings = g_ptr_array_new_with_free_func(g_free)};

    g_autofree char *text = project_read_text(project, "package.json");
    g_autoptr(GError) error = NULL;
    if (text)
        project->package = json_parse_lossy(text, strlen(text), &error);
    if (error)
        g_ptr_array_add(project->warnings, g_strdup_printf("package.json: %s", error->message));
    return project;
}

void project_free(Project *project)
{
    g_free(project->folder);
    cJSON_Delete(project->package);
    g_ptr_array_unref(project->warnings);
    g_free(project);
}

const char *project_find_file(const Project *project, const cJSON *names)
{
    const cJSON *name = NULL;

    cJSON_ArrayForEach (name, names) {
        g_autofree char *full = g_build_filename(project->folder, name->valuestring, NULL);

        if (g_file_test(full, G_FILE_TEST_IS_REGULAR))
            return name->valuestring;
    }
    return NULL;
}

char *project_read_text(const Project *project, const char *name)
{
    g_autofree char *path = g_build_filename(project->folder, name, NULL);
    char full[PATH_MAX];
    g_autoptr(Content) content = realpath(path, full) ? content_open(full, name, NULL) : NULL;
    if (!content || !content->bytes)
        return NULL;

    const void *bytes = g_bytes_get_data(content->bytes, NULL);
    /* PowerShell saves `pip freeze > requirements.txt` as UTF-16. */
    if (g_str_has_prefix(bytes, "\xff\xfe"))
        return g_utf16_to_utf8((const gunichar2 *)bytes + 1, content->size / 2 - 1, NULL, NULL, NULL);
    return g_utf8_make_valid((const char *)bytes + (g_str_has_prefix(bytes, "\uFEFF") ? strlen("\uFEFF") : 0),
                             -1);
}

static const char *find_python_dependency(const Project *project, const char *name)
{
    /* The whole name, starting a line or a string in a list, and not in a comment. */
    g_autofree char *pattern =
        g_strdup_printf("^(?:\\h*+[\"']?|[^#\\n]*[\\[,]\\h*+[\"'])\\Q%s\\E(?![\\w.-])", name);

    for (const char *const *file = PYTHON_LISTS; *file; file++) {
        g_autofree char *text = project_read_text(project, *file);

        if (text && g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0))
            return *file;
    }
    return NULL;
}

const char *project_find_dependency(const Project *project, const char *language, const char *name)
{
    if (str_equal(language, "python"))
        return find_python_dependency(project, name);

    bool listed = json_item(json_item(project->package, "dependencies"), name) ||
                  json_item(json_item(project->package, "devDependencies"), name);
    return listed ? "package.json" : NULL;
}
