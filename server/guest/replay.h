/* What a viewer who joins a terminal late must be sent to see what the others see.
 *
 * It is the end of the terminal's output, less all that must not happen twice: questions to the terminal,
 * whose answers would arrive as stray input, bells and clipboard writes. Modes are sent as they stand now,
 * and a full-screen program's output is dropped when it leaves its screen. */
#pragma once

#include "lib/base.h"

#define REPLAY_KEPT_BYTES (128 * KIB) /* at least, and at most twice that, of each of the two screens */

typedef struct Replay Replay;

Replay *replay_new(void);
void replay_free(Replay *replay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Replay, replay_free)

void replay_feed(Replay *replay, const char *bytes, size_t length);
/* For a terminal in its initial state. Output that follows continues it, even in mid-sequence. */
GString *replay_render(const Replay *replay);
/* A full-screen program has drawn more than is kept. */
bool replay_needs_redraw(const Replay *replay);
