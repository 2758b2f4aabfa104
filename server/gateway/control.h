/* Passes requests for the API's and the console's host to the control plane. */
#pragma once

#include "gateway/visitor.h"

void control_route(Exchange *exchange, const Visitor *visitor);
