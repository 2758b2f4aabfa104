#include "core/domains.h"

#include "core/link.h"
#include "lib/host_pattern.h"
#include "lib/work.h"

#include <resolv.h>

#define MAX_DOMAINS 20
#define RECORD_PREFIX "_sandboxd."
#define MAX_NAME_BYTES (253 - sizeof RECORD_PREFIX + 1)
#define LOOKUP_TIMEOUT_S 3
/* A slow name server must take neither all the threads that resolve names nor another tenant's turn. */
#define MAX_LOOKUPS 8
#define MAX_LOOKUPS_PER_TENANT 2

static GSList *lookups; /* of domains, each with its tenant_id */

static cJSON *describe(const cJSON *app, cJSON *row)
{
    if (!row)
        return NULL;

    const char *name = json_string(row, "name");
    g_autofree char *subject = g_strconcat(app_id(app), " ", name, NULL);
    g_autofree char *token = key_derive_token(&secrets_key, "domain", subject);
    g_autofree char *record = g_strconcat(RECORD_PREFIX, name, NULL);
    g_autofree char *url = hosts_url(&config.hosts, name);

    json_add_string(row, "url", url);
    json_add_string(row, "txt_name", record);
    json_add_string(row, "txt_value", token);
    return row;
}

cJSON *domains_list(const cJSON *app, GError **error)
{
    cJSON *list = store_list_domains(app, error);
    cJSON *row = NULL;

    cJSON_ArrayForEach (row, list)
        describe(app, row);
    return list;
}

cJSON *domain_find(const cJSON *app, const char *name, GError **error)
{
    return describe(app, store_find_domain(app, name, error));
}

static bool is_ours(const char *name)
{
    g_autofree char *below = g_strconcat(".", config.hosts.domain, NULL);

    return str_equal(name, config.hosts.domain) || str_equal(name, config.hosts.console) ||
           g_str_has_suffix(name, below);
}

cJSON *domain_add(const cJSON *app, const cJSON *fields, GError **error)
{
    const char *given = NULL;

    if (!json_require_string(fields, "name", MAX_NAME_BYTES, &given, error))
        return NULL;

    g_autofree char *ascii = g_hostname_to_ascii(given);
    g_autofree char *name = ascii ? host_normalize(g_strstrip(ascii)) : NULL;
    g_autoptr(cJSON) present = store_list_domains(app, NULL);
    if (!name || !g_regex_match_simple("^([a-z0-9-]+\\.)+[a-z][a-z0-9-]*\\z", name, 0, 0))
        return FAIL_NULL(error, ERROR_INVALID, "'name' must be a domain, such as shop.example.com");
    if (is_ours(name))
        return FAIL_NULL(error, ERROR_INVALID, "%s is one of this server's own names", name);
    if (cJSON_GetArraySize(present) >= MAX_DOMAINS)
        return FAIL_NULL(error, ERROR_INVALID, "an app can have at most %d domains", MAX_DOMAINS);
    return store_add_domain(app, name, error) ? domain_find(app, name, error) : NULL;
}

static bool tell_edge(GError **error)
{
    g_autoptr(cJSON) rows = store_verified_domains(error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const cJSON *row = NULL;

    cJSON_ArrayForEach (row, rows)
        g_ptr_array_add(names, (char *)json_string(row, "name"));
    g_ptr_array_add(names, NULL);
    return rows && runtime->route_domains((const char *const *)names->pdata, error);
}

static bool publish(const cJSON *app, GError **error)
{
    g_autoptr(cJSON) now = store_find_app(app_tenant(app), app_id(app), error);

    if (release_live(now))
        link_publish_sandbox(release_live(now));
    return now && tell_edge(error);
}

bool domain_delete(const cJSON *app, const char *name, GError **error)
{
    return store_delete_domain(app, name, error) && publish(app, error);
}

static bool holds_text(ns_msg *message, const char *text)
{
    size_t length = strlen(text);
    ns_rr record;

    for (int i = 0; ns_parserr(message, ns_s_an, i, &record) == 0; i++)
        if (ns_rr_type(record) == ns_t_txt && ns_rr_rdlen(record) == length + 1 &&
            memcmp(ns_rr_rdata(record) + 1, text, length) == 0)
            return true;
    return false;
}

static bool look_up(void *domain, GError **error)
{
    const char *name = json_string(domain, "txt_name");
    const char *value = json_string(domain, "txt_value");
    struct __res_state resolver = {0};
    unsigned char answer[NS_MAXMSG];
    ns_msg message;

    if (res_ninit(&resolver) != 0)
        return FAIL(error, ERROR_UNAVAILABLE, "the server has no DNS resolver");
    resolver.retrans = LOOKUP_TIMEOUT_S;
    resolver.retry = 1;

    int length = res_nquery(&resolver, name, ns_c_in, ns_t_txt, answer, sizeof answer);
    res_nclose(&resolver);
    return (length > 0 && ns_initparse(answer, length, &message) == 0 && holds_text(&message, value)) ||
           FAIL(error, ERROR_CONFLICT, "DNS has no TXT record %s with the value %s yet", name, value);
}

static void end_lookup(void *domain)
{
    lookups = g_slist_remove(lookups, domain);
    cJSON_Delete(domain);
}

Call *domain_look_up(const char *tenant, const cJSON *domain, DoneFn *done, void *data)
{
    int own = 0;

    for (const GSList *item = lookups; item; item = item->next)
        own += str_equal(json_string(item->data, "tenant_id"), tenant);
    if (own >= MAX_LOOKUPS_PER_TENANT || g_slist_length(lookups) >= MAX_LOOKUPS)
        return call_later(error_new(ERROR_RATE_LIMITED, "other domains are being checked; try again"), done,
                          data);

    cJSON *lookup = json_copy(domain);
    json_add_string(lookup, "tenant_id", tenant);
    lookups = g_slist_prepend(lookups, lookup);
    return work_start(WORK_LOOKUP, look_up, lookup, end_lookup, done, data);
}

bool domain_accept(const cJSON *app, const cJSON *domain, GError **error)
{
    g_autoptr(GError) failure = NULL;

    if (store_verify_domain(app, json_string(domain, "name"), &failure))
        return publish(app, error);
    if (error_is(failure, ERROR_CONFLICT))
        return FAIL(error, ERROR_CONFLICT, "another app has this domain; remove it there first");
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static void refresh(void *data, const GError *unused)
{
    g_autoptr(GError) error = NULL;

    if (!tell_edge(&error))
        log_error("domains not routed", "error", error->message);
}

static Call *erase_app(const char *tenant, const char *app, DoneFn *done, void *data)
{
    refresh(NULL, NULL);
    return NULL;
}

static bool domains_start(GError **error)
{
    app_add_eraser(erase_app);
    call_later(NULL, refresh, NULL);
    return true;
}

const Module DOMAINS_MODULE = {.start = domains_start};
