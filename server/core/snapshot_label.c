#include "core/snapshot_label.h"

#include "core/egress.h"
#include "core/spec.h"

#define FORMAT 1

char *label_write(const SandboxRecord *record)
{
    g_autoptr(cJSON) label = cJSON_CreateObject();

    json_add_int(label, "format", FORMAT);
    json_add_string(label, "template", record->template);
    json_add(label, "ports", json_copy(record->ports));
    json_add_bool(label, "expose_web_port", record->expose_web_port);
    json_add_string(label, "visibility", record->private ? "private" : "public");
    json_add(label, "egress", egress_to_json(record));
    return json_print(label);
}

static bool apply_fields(SandboxRecord *record, const cJSON *label, GError **error)
{
    static const char *const TAKEN[] = {"ports", "visibility", "egress"};
    g_autoptr(cJSON) fields = cJSON_CreateObject();
    const char *template = "";

    if (json_int(label, "format") != FORMAT)
        return FAIL(error, ERROR_INVALID, "'format' must be %d; a newer sandboxd may have written it",
                    FORMAT);
    if (!json_read_string(label, "template", MAX_TEMPLATE_BYTES, &template, error) ||
        !spec_check_template(template, error))
        return false;
    str_set(&record->template, template);
    for (size_t i = 0; i < G_N_ELEMENTS(TAKEN); i++)
        json_add(fields, TAKEN[i], json_copy(json_item(label, TAKEN[i])));
    /* Without a mode, the tenant gets the most open one that it may have. */
    if (str_equal(json_string(json_item(fields, "egress"), "mode"), EGRESS_MODES[EGRESS_PUBLIC]))
        json_set(json_item(fields, "egress"), "mode", NULL);
    return spec_apply(record, fields, error) &&
           json_read_bool(label, "expose_web_port", &record->expose_web_port, error);
}

bool label_apply(SandboxRecord *record, const char *label, GError **error)
{
    g_autoptr(cJSON) json = json_parse(label, strlen(label), error);

    if (json && apply_fields(record, json, error))
        return true;
    g_prefix_error(error, "the archive's snapshot.json: ");
    return false;
}
