#include "guest/services.h"

#include "guest/config.h"
#include "lib/wire.h"
#include "services.sh.h"

EMBED(SERVICES_SCRIPT, "server/guest/services.sh");

static char *adopted; /* their names, each followed by a space; NULL for none */

char *services_folder(void)
{
    return json_bool(config_json(), "release") ? g_strdup(DATA_MOUNT "/services")
                                               : g_build_filename(config_home(), ".services", NULL);
}

bool services_adopt(const Manifest *manifest)
{
    g_autoptr(GString) names = g_string_new(NULL);
    cJSON *urls = cJSON_CreateObject();

    for (const ManifestService *service = MANIFEST_SERVICES; service->name; service++) {
        const ManifestProcess *process = manifest_find(manifest, service->name);

        if (process && process->is_service) {
            g_string_append_printf(names, "%s ", service->name);
            json_add_string(urls, service->variable, service->url);
        }
    }
    config_set_defaults(urls);

    bool changed = !str_equal(adopted ?: "", names->str);
    str_set(&adopted, names->len ? names->str : NULL);
    return changed;
}

GStrv services_server_argv(const char *name)
{
    g_autofree char *folder = services_folder();
    const char *argv[] = {"sh", "-c", SERVICES_SCRIPT, "services", "run", folder, name, NULL};

    return g_strdupv((char **)argv);
}

GStrv services_client_argv(const char *script)
{
    g_auto(GStrv) shell = config_shell(script);
    const char *argv[] = {"sh",    "-c",     SERVICES_SCRIPT, "services", "after",
                          adopted, shell[0], shell[1],        shell[2],   NULL};

    return adopted ? g_strdupv((char **)argv) : g_steal_pointer(&shell);
}
