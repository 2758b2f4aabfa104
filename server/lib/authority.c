#include "lib/authority.h"

#include "lib/id.h"
#include "lib/net.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>

#define DAY_S 86400L
#define AUTHORITY_DAYS (30 * 365)
#define HOST_DAYS 7
#define CERTIFICATE_END "-----END CERTIFICATE-----\n"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(X509, X509_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)

struct Authority {
    X509 *certificate;
    EVP_PKEY *key;
    EVP_PKEY *host_key;
    SSL_CTX *context;
};

/* On our own values, OpenSSL fails only for want of memory. */
static void must(bool succeeded)
{
    g_assert(succeeded);
}

static X509 *certificate_new(const char *name, EVP_PKEY *key, long days)
{
    X509 *certificate = X509_new();
    uint64_t serial = 0;

    random_fill(&serial, sizeof serial);
    must(certificate && key && X509_set_version(certificate, X509_VERSION_3) &&
         ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial | 1) &&
         X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY_S) &&
         X509_gmtime_adj(X509_getm_notAfter(certificate), days * DAY_S) &&
         X509_set_pubkey(certificate, key) &&
         X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "O", MBSTRING_ASC,
                                    (const uint8_t *)name, -1, -1, 0));
    return certificate;
}

static void extend(X509 *certificate, X509 *issuer, int id, const char *value)
{
    X509V3_CTX context;

    X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    X509_EXTENSION *extension = X509V3_EXT_conf_nid(NULL, &context, id, value);
    must(extension && X509_add_ext(certificate, extension, -1));
    X509_EXTENSION_free(extension);
}

/* Strict verifiers, such as Python's from 3.13, want both key identifiers. */
static void sign(X509 *certificate, X509 *issuer, EVP_PKEY *key)
{
    must(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)));
    extend(certificate, issuer, NID_subject_key_identifier, "hash");
    extend(certificate, issuer, NID_authority_key_identifier, "keyid:always");
    must(X509_sign(certificate, key, EVP_sha256()));
}

char *authority_generate(void)
{
    g_autoptr(EVP_PKEY) key = EVP_EC_gen("P-256");
    g_autofree char *name = g_strconcat("sandboxd ", id_new().text, NULL);
    g_autoptr(X509) certificate = certificate_new(name, key, AUTHORITY_DAYS);
    g_autoptr(BIO) out = BIO_new(BIO_s_mem());
    char *text = NULL;

    extend(certificate, certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    extend(certificate, certificate, NID_key_usage, "critical,keyCertSign");
    sign(certificate, certificate, key);
    must(PEM_write_bio_X509(out, certificate) &&
         PEM_write_bio_PrivateKey(out, key, NULL, NULL, 0, NULL, NULL));

    long length = BIO_get_mem_data(out, &text);
    return g_strndup(text, (size_t)length);
}

char *authority_certificate(const char *pem)
{
    const char *end = strstr(pem, CERTIFICATE_END);

    g_assert(end);
    return g_strndup(pem, (size_t)(end - pem) + strlen(CERTIFICATE_END));
}

static int on_protocols(SSL *tls, const uint8_t **chosen, uint8_t *length, const uint8_t *offered,
                        unsigned offered_length, void *data)
{
    static const uint8_t OURS[] = "\x08http/1.1";
    int result =
        SSL_select_next_proto((uint8_t **)chosen, length, OURS, sizeof OURS - 1, offered, offered_length);

    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

Authority *authority_load(const char *pem, GError **error)
{
    g_autoptr(BIO) in = BIO_new_mem_buf(pem, -1);
    g_autoptr(X509) certificate = PEM_read_bio_X509(in, NULL, NULL, NULL);
    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(in, NULL, NULL, NULL);

    ERR_clear_error();
    if (!certificate || !key)
        return FAIL_NULL(error, ERROR_INVALID, "the certificate authority cannot be read");

    Authority *authority = g_new(Authority, 1);
    *authority = (Authority){g_steal_pointer(&certificate), g_steal_pointer(&key), EVP_EC_gen("P-256"),
                             SSL_CTX_new(TLS_server_method())};
    must(authority->context && SSL_CTX_set_min_proto_version(authority->context, TLS1_2_VERSION) &&
         SSL_CTX_set_num_tickets(authority->context, 0));
    SSL_CTX_set_session_cache_mode(authority->context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(authority->context,
                        SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(authority->context, SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER | SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_alpn_select_cb(authority->context, on_protocols, NULL);
    return authority;
}

void authority_free(Authority *authority)
{
    X509_free(authority->certificate);
    EVP_PKEY_free(authority->key);
    EVP_PKEY_free(authority->host_key);
    SSL_CTX_free(authority->context);
    g_free(authority);
}

SSL *authority_impersonate(const Authority *authority, const char *host)
{
    g_autofree char *name = g_strconcat(address_from_ip(host, 0, &(Address){0}) ? "IP:" : "DNS:", host, NULL);
    g_autoptr(X509) certificate = certificate_new("sandboxd gateway", authority->host_key, HOST_DAYS);
    SSL *tls = SSL_new(authority->context);

    extend(certificate, authority->certificate, NID_subject_alt_name, name);
    extend(certificate, authority->certificate, NID_basic_constraints, "critical,CA:FALSE");
    extend(certificate, authority->certificate, NID_key_usage, "critical,digitalSignature");
    extend(certificate, authority->certificate, NID_ext_key_usage, "serverAuth");
    sign(certificate, authority->certificate, authority->key);
    must(tls && SSL_use_cert_and_key(tls, certificate, authority->host_key, NULL, true));
    SSL_set_accept_state(tls);
    return tls;
}
