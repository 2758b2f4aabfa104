/* Keeps the kernel's nftables equal to the wanted rules, and puts them back when another program changes
 * them. Changes are batched and applied off the loop. */
#pragma once

#include "runtime/runtime.h"

/* Checks that the kernel takes the rules for docker.subnet, and changes nothing. */
Call *firewall_check(DoneFn *done, void *data);
/* After a check, and once every address is open: replaces what is installed. Until then an earlier process's
 * rules stay, so a restart cuts no connection. */
void firewall_install(void);

void firewall_open(uint32_t ip, EgressMode egress);
void firewall_close(uint32_t ip);

/* Done when the kernel has every change made so far. */
Call *firewall_wait(DoneFn *done, void *data);
