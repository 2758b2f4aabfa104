/* Who sent a request to the edge, and how. */
#pragma once

#include "lib/relay.h"

typedef struct {
    char ip[INET6_ADDRSTRLEN];
    bool https;
} Visitor;

/* X-Forwarded-For and X-Forwarded-Proto count only if the peer is `trusted`. */
Visitor visitor_identify(const Head *request, const char *peer_ip, bool trusted);

/* Whether a header is one by which proxies speak of the client. None is passed on as it came. */
bool visitor_is_claim(const Header *header);
