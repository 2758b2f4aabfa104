/* What the gateway reads in passing: WebSocket frames, and the commands of a git push. */
#include "fuzz.h"

#include "gateway/git_push.h"
#include "lib/frames.h"

#define REF "refs/heads/main"
#define COMMIT "1111111111111111111111111111111111111111"
#define COMMAND "0000000000000000000000000000000000000000 " COMMIT " " REF

typedef struct {
    FrameScan scan;
    bool has_message;
} Frames;

static cJSON *allowed;

void fuzz_set_up(void)
{
    allowed = fuzz_json("{'ref':'" REF "','commit':'" COMMIT "'}");
}

static void on_piece(void *data, const char *bytes, size_t length)
{
    Frames *frames = data;

    frames->has_message |= frames_scan(&frames->scan, bytes, length);
}

void fuzz_one(const char *bytes, size_t length)
{
    Frames whole = {0};
    Frames cut = {0};

    fuzz_feed(bytes, length, length, on_piece, &whole);
    fuzz_feed(bytes, length, fuzz_piece_size(length), on_piece, &cut);
    g_assert_true(whole.has_message == cut.has_message);

    /* More bytes never change a verdict. */
    PushVerdict early = git_push_judge(bytes, length / 2, allowed);
    PushVerdict verdict = git_push_judge(bytes, length, allowed);
    g_assert_true(early == PUSH_INCOMPLETE || early == verdict);
    if (verdict == PUSH_ALLOWED && memcmp(bytes, "0000", 4) != 0 && memcmp(bytes + 4, "shallow", 7) != 0)
        g_assert_true(memcmp(bytes + 4, COMMAND, sizeof COMMAND) == 0);
}
