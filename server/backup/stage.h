/* Where a backup or a restore works: a private folder in the data directory, and one beside the volumes. */
#pragma once

#include "lib/error.h"

#define STAGE_NAME ".backup"

typedef struct {
    int data;
    int volumes;
    int staged_data;
    int staged_volumes;
} Stage;

#define STAGE_INIT                                                                                           \
    {                                                                                                        \
        -1, -1, -1, -1                                                                                       \
    }

/* Fails while another process has the stage, and clears away what a crash left on it. */
bool stage_open(Stage *stage, const char *data_dir, GError **error);
/* Deletes what is on it. */
void stage_close(Stage *stage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Stage, stage_close)

/* The names in a folder that do not begin with a dot, in order. */
GPtrArray *folder_names(int folder, GError **error);

/* `kept` is from store_kept_volumes. A name of a kind that it knows nothing of is wanted too. */
bool volume_is_wanted(GHashTable *kept, const char *name);
/* Deletes the volumes of a staged folder that are not wanted or, for NULL, all. */
bool volumes_prune(int folder, GHashTable *kept, GError **error);
