/* Reads what metering needs from the body of a model call as it passes. The closing brace is kept back, so
 * the provider has no request to run until the call is approved. */
#pragma once

#include "gateway/json_scan.h"
#include "lib/error.h"

/* Chat Completions streams carry no usage unless it is asked for. */
#define USAGE_OPTION ",\"stream_options\":{\"include_usage\":true}"

/* Zero-initialise it. */
typedef struct {
    char model[SCAN_TEXT_BYTES];
    const char *tier;    /* a dearer service that it asks for, or NULL */
    int64_t max_output;  /* 0 if it sets no limit */
    int64_t choices;     /* 0 for the default */
    size_t prompt_bytes; /* of its text, with an allowance for each image or file */
    bool streams;
    bool asks_usage;
    bool names_other_models; /* which the provider may run too, at their own prices */

    unsigned seen;
    const char *fault;
    JsonScan scan;
} ModelRequest;

/* Appends the piece to `out`, without the closing brace. A length of 0 marks the end. */
bool model_request_feed(ModelRequest *request, const char *bytes, size_t length, GString *out,
                        GError **error);
/* Appends the brace. With `lengthen`, as many bytes as USAGE_OPTION has come first: that, or else spaces. */
void model_request_close(const ModelRequest *request, bool lengthen, GString *out);
