/* The connection to the engine: version, network, firewall and the list of containers, then its events for
 * as long as it lasts. After any failure it starts again from the top. Tells docker.handler. */
#pragma once

void session_start(void);
