#include "runtime/traefik.h"

#include "lib/env.h"
#include "runtime/setup.h"

#include <errno.h>

#define SERVICE "sandboxd-gateway"
#define OWN_PRIORITY 100
#define CATCH_ALL_PRIORITY 1
#define KNOWN_CERTIFICATE "{}"
/* scripts/tls.sh defines that resolver. */
#define ASK_BY_HTTP "{certResolver: http}"
#define FILE_HEAD "# Written by sandboxd at each start. Put your own settings in another file.\nhttp:\n"

static void add_router_label(cJSON *labels, const char *router, const char *key, const char *value)
{
    g_autofree char *name = g_strdup_printf("traefik.http.routers.s-%s.%s", router, key);

    json_add_string(labels, name, value);
}

void traefik_add_labels(cJSON *labels, const char *id)
{
    const Hosts *hosts = &docker.config->hosts;
    g_autofree char *router = g_ascii_strdown(id, -1);
    g_autofree char *rule = hosts_preview_rule(hosts, id);
    g_autofree char *middlewares = g_strjoinv(",", docker.middlewares);

    json_add_string(labels, LABEL_ROUTE_KEY, docker.route_key);
    json_add_string(labels, "traefik.enable", "true");
    json_add_string(labels, "traefik.docker.allownonrunning", "true");
    add_router_label(labels, router, "rule", rule);
    add_router_label(labels, router, "entrypoints", hosts->entrypoint);
    add_router_label(labels, router, "priority", G_STRINGIFY(OWN_PRIORITY));
    add_router_label(labels, router, "service", SERVICE "@file");
    add_router_label(labels, router, "tls", hosts->tls ? "true" : NULL);
    add_router_label(labels, router, "middlewares", *middlewares ? middlewares : NULL);
    /* For a container that declares no service Traefik makes one up, finds no port for it, and drops the
     * routers too. No router uses this one. It is alike in all containers and all states, so Traefik merges
     * them and has nothing to reload when a sandbox starts or stops. */
    json_add_string(labels, "traefik.http.services.sandboxd-unused.loadbalancer.server.url",
                    docker.config->gateway_url);
}

static void add_router(GString *text, const char *name, const char *rule, int priority, const char *tls)
{
    const Hosts *hosts = &docker.config->hosts;

    g_string_append_printf(text,
                           "    %s:\n      rule: '%s'\n      priority: %d\n      entryPoints: ['%s']\n"
                           "      service: " SERVICE "\n",
                           name, rule, priority, hosts->entrypoint);
    if (hosts->tls)
        g_string_append_printf(text, "      tls: %s\n", tls);
}

static void add_host_router(GString *text, const char *name, const char *host)
{
    g_autofree char *rule = g_strdup_printf("Host(`%s`)", host);

    add_router(text, name, rule, OWN_PRIORITY, KNOWN_CERTIFICATE);
}

/* Below any route of the operator's own. */
static void add_tenant_router(GString *text, const char *name, const char *rule, const char *tls)
{
    g_autofree char *middlewares = g_strjoinv("', '", docker.middlewares);

    add_router(text, name, rule, CATCH_ALL_PRIORITY, tls);
    if (*middlewares)
        g_string_append_printf(text, "      middlewares: ['%s']\n", middlewares);
}

static bool write_file(const char *folder, const char *name, const GString *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);

    return g_file_set_contents_full(path, text->str, (gssize)text->len, G_FILE_SET_CONTENTS_CONSISTENT, 0644,
                                    error);
}

bool traefik_write_files(GError **error)
{
    const RuntimeConfig *config = docker.config;
    g_autofree char *folder = g_build_filename(config->data_dir, "traefik", NULL);
    g_autofree char *any_preview = hosts_preview_rule(&config->hosts, NULL);
    g_autofree char *any_app = hosts_apps_rule(&config->hosts);
    g_autoptr(GString) gateway = g_string_new(FILE_HEAD);

    g_string_append_printf(gateway,
                           "  services:\n    " SERVICE ":\n      loadBalancer:\n        servers:\n"
                           "          - url: '%s'\n  routers:\n",
                           config->gateway_url);
    add_host_router(gateway, "sandboxd-api", config->hosts.api);
    add_host_router(gateway, "sandboxd-console", config->hosts.console);
    add_tenant_router(gateway, "sandboxd-catch-all", any_preview, KNOWN_CERTIFICATE);
    add_tenant_router(gateway, "sandboxd-apps", any_app, KNOWN_CERTIFICATE);

    if (g_mkdir_with_parents(folder, 0755) < 0)
        return FAIL_ERRNO(error, "create '%s'", folder);
    /* One file, as Traefik may apply two of them seconds apart. Once the API answers, so must previews. */
    return write_file(folder, "gateway.yml", gateway, error);
}

bool traefik_route_domains(const char *const *names, GError **error)
{
    g_autofree char *folder = g_build_filename(docker.config->data_dir, "traefik", NULL);
    g_autofree char *path = g_build_filename(folder, "domains.yml", NULL);
    g_autoptr(GString) text = g_string_new(FILE_HEAD "  routers:\n");
    g_autofree char *present = NULL;

    /* Traefik refuses a file with no routers. */
    if (!*names)
        return unlink(path) == 0 || errno == ENOENT || FAIL_ERRNO(error, "remove '%s'", path);
    for (const char *const *name = names; *name; name++) {
        g_autofree char *router = g_strdelimit(g_strconcat("sandboxd-domain-", *name, NULL), ".", '_');
        g_autofree char *rule = g_strdup_printf("Host(`%s`)", *name);

        add_tenant_router(text, router, rule,
                          env_string("SANDBOXD_ACME_EMAIL", NULL) ? ASK_BY_HTTP : KNOWN_CERTIFICATE);
    }
    return (g_file_get_contents(path, &present, NULL, NULL) && str_equal(present, text->str)) ||
           write_file(folder, "domains.yml", text, error);
}
