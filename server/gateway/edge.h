/* Sorts requests from outside by their host. */
#pragma once

#include "lib/relay.h"

/* Routing callbacks for the listener behind Traefik and for the built-in edge. */
void edge_route_from_traefik(void *data, Exchange *exchange, const Head *request);
void edge_route_from_anyone(void *data, Exchange *exchange, const Head *request);

/* Routes the requests that came before the table had its settings. */
void edge_release(void);
