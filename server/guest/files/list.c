#include "guest/files/glob.h"
#include "guest/files/handlers.h"
#include "guest/files/pump.h"
#include "guest/files/query.h"

typedef struct {
    Place place;
    WalkOptions options;
    GRegex *glob;
    bool recursive;
    bool details;
    Walk *walk;
    bool has_entries;
} Listing;

static void listing_free(Listing *listing)
{
    place_clear(&listing->place);
    g_clear_pointer(&listing->glob, g_regex_unref);
    g_clear_pointer(&listing->walk, walk_free);
    g_free(listing);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listing, listing_free)

static cJSON *entry_to_json(const WalkEntry *entry, bool details)
{
    cJSON *json = cJSON_CreateObject();

    path_add_to_json(json, entry->path);
    json_add_string(json, "type", path_type_name(entry->info.st_mode));
    if (S_ISREG(entry->info.st_mode) && entry->info.st_size)
        json_add_int(json, "size", entry->info.st_size);
    if (details)
        path_add_details(json, entry->dir_fd, entry->name, &entry->info);
    return json;
}

static bool list_step(void *state, GString *out, bool *done, GError **error)
{
    Listing *listing = state;
    const WalkEntry *entry = NULL;

    if (!listing->walk) {
        cJSON *head = cJSON_CreateObject();

        path_add_to_json(head, listing->place.path);
        json_add_bool(head, "recursive", listing->recursive);
        pump_open_object(out, head, "entries");
        listing->walk = walk_new(&listing->place, listing->options, error);
    }
    if (!listing->walk || !walk_next(listing->walk, &entry, error))
        return false;

    if (!entry) {
        g_string_append(out, listing->has_entries ? "]}\n" : "null}\n");
        *done = true;
    } else if (glob_matches(listing->glob, entry->inner)) {
        g_string_append_c(out, listing->has_entries ? ',' : '[');
        pump_append_json(out, entry_to_json(entry, listing->details));
        listing->has_entries = true;
    }
    return true;
}

bool files_list(Request *req, GError **error)
{
    static const PumpSpec spec = {.lane = WORK_QUICK,
                                  .content_type = "application/json",
                                  .step = list_step,
                                  .free_state = (GDestroyNotify)listing_free};
    g_autoptr(Listing) listing = g_new0(Listing, 1);

    if (!query_place(req, "path", 0, &listing->place, error) ||
        !request_query_bool(req, "recursive", &listing->recursive, error) ||
        !request_query_bool(req, "details", &listing->details, error))
        return false;
    listing->options.depth = listing->recursive ? 0 : 1;
    if (!query_walk(req, &listing->options, &listing->glob, error))
        return false;
    listing->recursive = listing->options.depth != 1;
    return pump_start(req, &spec, g_steal_pointer(&listing));
}
