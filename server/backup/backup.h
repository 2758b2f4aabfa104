/* Whole installations to and from an archive. These block, and take turns with each other. */
#pragma once

#include "lib/error.h"

typedef struct {
    const char *data_dir;
    const char *settings_file; /* these two may be NULL */
    const char *secrets_key;   /* if it is a setting and not a file */
} Installation;

/* The server may be running. On btrfs each volume is read as it was at one moment. */
bool backup_save(const Installation *installation, int fd, GError **error);

/* Only into a data directory with no database and no volume, which a failure leaves that way. */
bool backup_restore(const char *data_dir, int fd, GError **error);
