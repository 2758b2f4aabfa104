#include "gateway/hello.h"

#include "lib/host_pattern.h"

#include <http_parser.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#define MAX_HELLO_BYTES (16 * KIB)

typedef struct {
    HelloKind kind;
    char **name;
} Reading;

static int on_server_name(SSL *tls, int *alert, void *unused)
{
    Reading *reading = SSL_get_app_data(tls);
    const char *given = SSL_get_servername(tls, TLSEXT_NAMETYPE_host_name);

    *reading->name = given ? host_normalize(given) : NULL;
    reading->kind = given && !*reading->name ? HELLO_BROKEN : HELLO_TLS;
    return SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* OpenSSL begins a handshake in memory, and gives it up once it has the name. */
static HelloKind read_tls(const char *bytes, size_t length, char **name)
{
    static SSL_CTX *context;
    Reading reading = {HELLO_BROKEN, name};

    if (!context) {
        context = SSL_CTX_new(TLS_server_method());
        SSL_CTX_set_tlsext_servername_callback(context, on_server_name);
    }

    SSL *tls = SSL_new(context);
    BIO *in = BIO_new_mem_buf(bytes, (int)length);

    g_assert(tls && in);
    BIO_set_mem_eof_return(in, -1);
    SSL_set_bio(tls, in, BIO_new(BIO_s_null()));
    SSL_set_app_data(tls, &reading);
    if (SSL_get_error(tls, SSL_accept(tls)) == SSL_ERROR_WANT_READ && length < MAX_HELLO_BYTES)
        reading.kind = HELLO_PARTIAL;
    ERR_clear_error();
    SSL_free(tls);
    return reading.kind;
}

static int on_target(http_parser *parser, const char *bytes, size_t length)
{
    *(bool *)parser->data = true;
    return -1;
}

HelloKind hello_read(const char *bytes, size_t length, char **name)
{
    bool has_target = false;
    http_parser parser = {.data = &has_target};

    if (*bytes == SSL3_RT_HANDSHAKE)
        return read_tls(bytes, length, name);
    http_parser_init(&parser, HTTP_REQUEST);
    http_parser_execute(&parser, &(http_parser_settings){.on_url = on_target}, bytes, length);
    return has_target ? HELLO_HTTP : HTTP_PARSER_ERRNO(&parser) == HPE_OK ? HELLO_PARTIAL : HELLO_OTHER;
}
