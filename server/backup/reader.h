/* Unpacks the archive that format.h describes. It blocks. */
#pragma once

#include "lib/error.h"

/* Fills two empty folders, which nobody else may change; on btrfs each volume becomes a subvolume. Nothing is
 * written outside them, whatever the archive holds. Fails if it is damaged or cut short. */
bool reader_unpack(int fd, int data_folder, int volumes_folder, GError **error);
