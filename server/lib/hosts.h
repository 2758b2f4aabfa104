/* The installation's public host names and URLs.
 *
 *   nested: s-<id>-<port>.preview.D   api.preview.D   console.D
 *   flat:   s-<id>-<port>[--tag].D    api[--tag].D    console[--tag].D
 *
 * Port 0 is a sandbox's entry host, where no app is ever served. */
#pragma once

#include "lib/id.h"
#include "lib/json.h"

#define ENTRY_PORT 0

/* The strings are interned, so a Hosts is copied freely and never freed. */
typedef struct {
    const char *domain;
    bool flat;
    const char *tag;            /* "" for none */
    const char *preview_suffix; /* what follows s-<id>-<port> */
    const char *api;
    const char *console;
    const char *scheme;
    int port;               /* where the edge listens for plain HTTP */
    const char *url_port;   /* ":8080" or "", as URLs carry it */
    bool tls;               /* Traefik ends TLS */
    const char *entrypoint; /* Traefik's */
} Hosts;

typedef enum {
    HOST_OTHER,
    HOST_PREVIEW,
    HOST_ENTRY,
    HOST_API,
    HOST_CONSOLE,
} HostKind;

/* From PREVIEW_*, HTTP_PORT and CONSOLE_HOST. */
bool hosts_from_env(Hosts *out, GError **error);
cJSON *hosts_to_json(const Hosts *hosts);
bool hosts_from_json(const cJSON *json, Hosts *out);

/* Classifies a Host header, in any letter case, with or without a port or a final dot.
 * `id` and `port` are set for HOST_PREVIEW and HOST_ENTRY. */
HostKind hosts_match(const Hosts *hosts, const char *host, size_t length, Id *id, int *port);

/* scheme://host[:port] */
char *hosts_url(const Hosts *hosts, const char *host);
char *hosts_preview_url(const Hosts *hosts, const char *id, int port);

/* A Traefik rule for every preview host of one sandbox or, with a NULL id, of all. */
char *hosts_preview_rule(const Hosts *hosts, const char *id);

/* A published app's host, app-<id> and the previews' suffix; and a Traefik rule for all of them. */
char *hosts_app_name(const Hosts *hosts, const char *id);
char *hosts_apps_rule(const Hosts *hosts);
