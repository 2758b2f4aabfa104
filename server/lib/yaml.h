/* YAML as JSON. One document, in UTF-8 or, with a byte order mark, UTF-16. Plain scalars are typed by YAML
 * 1.2's core schema. Aliases, duplicate keys, NUL and nesting past JSON_MAX_DEPTH are refused. */
#pragma once

#include "lib/json.h"

/* An empty document is null. An error is ERROR_INVALID and starts with "line N: ". */
cJSON *yaml_parse(const char *text, size_t length, GError **error);

/* The same, remembering how each value was written. */
typedef struct YamlSource YamlSource;

YamlSource *yaml_source_parse(const char *text, size_t length, GError **error);
void yaml_source_free(YamlSource *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlSource, yaml_source_free)

const cJSON *yaml_source_root(const YamlSource *source);
/* Where the value, or its key if it has one, starts. The first line is 1. */
int yaml_source_line(const YamlSource *source, const cJSON *value);
/* A scalar's text before it was typed ("true", "007"); NULL for a list or a mapping. */
const char *yaml_source_text(const YamlSource *source, const cJSON *value);
