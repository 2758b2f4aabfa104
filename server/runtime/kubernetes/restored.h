/* Volumes that a restore from one host's backup left as folders in the data directory. */
#pragma once

#include "lib/call.h"

/* Moves each into a claim. After a failure, the next call takes up what is left. */
Call *restored_move_all(DoneFn *done, void *data);
