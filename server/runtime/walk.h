/* Walks a folder tree that a tenant controls and may be changing: by descriptor, following no link, to any
 * depth with a bounded number of descriptors. Entries that vanish meanwhile are left out. It blocks.
 * A user other than root gets into its own folders by unlock.h. */
#pragma once

#include "lib/error.h"

#include <sys/stat.h>

/* `folder` is the descriptor of the entry's parent. */
typedef bool VisitFn(void *data, int folder, const char *name, const struct stat *status, GError **error);

/* Each may be NULL. The top folder itself is not visited. */
typedef struct {
    VisitFn *on_file; /* anything but a folder */
    VisitFn *on_enter;
    VisitFn *on_leave;
} Visitor;

bool walk_tree(int top, const Visitor *visitor, void *data, GError **error);

/* Opens a folder, but not a link to one. -1 with errno set. */
int folder_open(int parent, const char *name);
