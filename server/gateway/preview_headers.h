/* The one header policy of previews. docs/previews.md gives the reasons. */
#pragma once

#include "gateway/table.h"
#include "gateway/visitor.h"

typedef struct {
    const Head *request;
    const Visitor *visitor;
    const Sandbox *sandbox;
    const Port *port;
} PreviewView;

void preview_headers_request(const PreviewView *view, GString *out);
void preview_headers_response(const PreviewView *view, const Head *response, GString *out);
