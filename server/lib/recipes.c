#include "lib/recipes.h"

#include "lib/yaml.h"
#include "recipes.yaml.h"

#include <string.h>

EMBED(recipes_text, "image/recipes.yaml");

cJSON *recipes_load(void)
{
    g_autoptr(GError) error = NULL;
    cJSON *data = yaml_parse(recipes_text, strlen(recipes_text), &error);

    g_assert_no_error(error);
    return data;
}
