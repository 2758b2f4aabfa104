#include "core/trust.h"

#include "core/link.h"
#include "core/settings.h"
#include "lib/authority.h"
#include "lib/wire.h"

#include <openssl/x509.h>
#include <sys/stat.h>

#define SETTING "certificate_authority"
#define BUNDLE GUEST_MOUNT "/" AUTHORITY_BUNDLE_FILE

static char *pem;
static char *certificate;

void trust_add_env(cJSON *env)
{
    static const char *const VARIABLES[][2] = {
        {"SSL_CERT_FILE", BUNDLE},
        {"CURL_CA_BUNDLE", BUNDLE},
        {"GIT_SSL_CAINFO", BUNDLE},
        {"REQUESTS_CA_BUNDLE", BUNDLE},
        {"NODE_EXTRA_CA_CERTS", GUEST_MOUNT "/" AUTHORITY_FILE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(VARIABLES); i++)
        if (!json_item(env, VARIABLES[i][0]))
            json_add_string(env, VARIABLES[i][0], VARIABLES[i][1]);
}

const char *trust_certificate(void)
{
    return certificate;
}

static bool load_or_generate(GError **error)
{
    const char *stored = settings_recall(SETTING);

    if (stored) {
        pem = key_open(&secrets_key, SETTING, stored, error);
        return pem;
    }
    pem = authority_generate();

    g_autofree char *sealed = key_seal(&secrets_key, SETTING, pem);
    return settings_remember(SETTING, sealed, error);
}

/* A file that is up to date is left alone, so that the server starts on a full disk. */
static bool share_with_sandboxes(const char *name, const char *text, GError **error)
{
    g_autofree char *folder = config_path("guest");
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *present = NULL;

    if (g_mkdir_with_parents(folder, 0755) != 0)
        return FAIL_ERRNO(error, "create %s", folder);
    g_file_get_contents(path, &present, NULL, NULL);
    return (str_equal(present, text) || g_file_set_contents(path, text, -1, error)) &&
           (chmod(path, 0644) == 0 || FAIL_ERRNO(error, "make %s readable", path));
}

static void add_to_link(cJSON *message)
{
    json_add_string(message, "authority", pem);
}

static bool trust_start(GError **error)
{
    static const LinkExtension LINK = {.config = add_to_link};
    g_autofree char *system = NULL;

    if (!load_or_generate(error) ||
        !g_file_get_contents(X509_get_default_cert_file(), &system, NULL, error)) {
        g_prefix_error(error, "certificate authorities: ");
        return false;
    }

    certificate = authority_certificate(pem);

    g_autofree char *bundle = g_strconcat(system, "\n", certificate, NULL);
    link_extend(&LINK);
    return share_with_sandboxes(AUTHORITY_FILE, certificate, error) &&
           share_with_sandboxes(AUTHORITY_BUNDLE_FILE, bundle, error);
}

const Module TRUST_MODULE = {.start = trust_start};
