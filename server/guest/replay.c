/* The states follow the structure of ECMA-48's control sequences; the numbers are xterm's. */
#include "guest/replay.h"

#include <stdlib.h>
#include <string.h>

#define ESC '\x1b'
#define ENQ '\x05'
#define CAN '\x18'
#define SUB '\x1a'
#define MAX_SEQUENCE_BYTES 256

typedef enum {
    IN_TEXT,
    IN_ESCAPE,
    IN_CONTROL, /* after ESC [ */
    IN_STRING,  /* a title, a colour query, an image */
} State;

/* Cursor keys, the cursor, mouse and focus reports, and bracketed paste. */
static const long MODES[] = {1, 25, 1000, 1002, 1003, 1004, 1006, 2004};

struct Replay {
    State state;
    GString *sequence; /* the unfinished one */
    GString *normal;
    GString *alternate; /* NULL unless that screen is shown */
    bool alternate_cut;
    char modes[G_N_ELEMENTS(MODES)]; /* 'h', 'l', or 0 if never set */
    char keypad;                     /* '=', '>' or 0 */
};

static void keep(Replay *replay, const char *bytes, size_t length)
{
    GString *screen = replay->alternate ?: replay->normal;

    g_string_append_len(screen, bytes, (gssize)length);
    if (screen->len <= 2 * REPLAY_KEPT_BYTES)
        return;

    /* Cut where neither a sequence nor a character is under way. */
    const char *cut = screen->str + screen->len - REPLAY_KEPT_BYTES - MAX_SEQUENCE_BYTES;
    const char *sequence = memchr(cut, ESC, MAX_SEQUENCE_BYTES);
    cut = sequence ?: g_utf8_find_prev_char(cut, cut + MAX_SEQUENCE_BYTES) ?: cut;
    g_string_erase(screen, 0, cut - screen->str);
    replay->alternate_cut = replay->alternate != NULL;
}

static void show_alternate(Replay *replay, bool shown)
{
    if (shown == (replay->alternate != NULL))
        return;
    if (replay->alternate)
        g_string_free(replay->alternate, true);
    replay->alternate = shown ? g_string_new(NULL) : NULL;
    replay->alternate_cut = false;
}

static void set_mode(Replay *replay, long mode, char action)
{
    /* Wrapping and origin change how later text lands, so they stay in their place. */
    if (mode == 6 || mode == 7) {
        char text[] = {ESC, '[', '?', (char)('0' + mode), action};

        keep(replay, text, sizeof text);
    }
    if (mode == 47 || mode == 1047 || mode == 1049)
        show_alternate(replay, action == 'h');
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++)
        if (MODES[i] == mode)
            replay->modes[i] = action;
}

static void finish_control(Replay *replay, char final)
{
    /* Moving, erasing, scrolling, tabs and attributes. Anything else may be a question. */
    static const char DRAWING[] = "@ABCDEFGHIJKLMPSTXZ`abdefghlmrsu";
    char *parameters = replay->sequence->str + strlen("\x1b[");

    if (*parameters == '?' && (final == 'h' || final == 'l')) {
        do
            set_mode(replay, strtol(parameters + 1, &parameters, 10), final);
        while (*parameters == ';');
    } else if (strchr(DRAWING, final) && parameters[strspn(parameters, "0123456789;:")] == final) {
        keep(replay, replay->sequence->str, replay->sequence->len);
    }
}

static void reset(Replay *replay)
{
    show_alternate(replay, false);
    g_string_truncate(replay->normal, 0);
    memset(replay->modes, 0, sizeof replay->modes);
    replay->keypad = 0;
}

static void finish_escape(Replay *replay, char final)
{
    /* With an intermediate byte, it picks a character set. */
    if (replay->sequence->len > 2 || strchr("78DEHM", final))
        keep(replay, replay->sequence->str, replay->sequence->len);
    else if (final == '=' || final == '>')
        replay->keypad = final;
    else if (final == 'c')
        reset(replay);
}

static void extend_sequence(Replay *replay, char byte)
{
    GString *sequence = replay->sequence;
    bool is_final = byte >= (replay->state == IN_CONTROL ? '@' : '0');

    if (sequence->len < MAX_SEQUENCE_BYTES)
        g_string_append_c(sequence, byte);
    if (sequence->len == 2 && strchr("[]PX^_", byte)) {
        replay->state = byte == '[' ? IN_CONTROL : IN_STRING;
    } else if (is_final) {
        if (sequence->len < MAX_SEQUENCE_BYTES)
            (replay->state == IN_CONTROL ? finish_control : finish_escape)(replay, byte);
        replay->state = IN_TEXT;
    }
}

static void feed_byte(Replay *replay, char byte)
{
    if (byte == ESC) {
        replay->state = IN_ESCAPE;
        g_string_assign(replay->sequence, "\x1b");
    } else if (byte == CAN || byte == SUB || (byte == '\a' && replay->state == IN_STRING)) {
        replay->state = IN_TEXT;
    } else if (replay->state == IN_STRING || byte == '\a' || byte == ENQ) {
        return;
    } else if (replay->state != IN_TEXT && g_ascii_isprint(byte)) {
        extend_sequence(replay, byte);
    } else {
        keep(replay, &byte, 1);
    }
}

static bool is_plain(char byte)
{
    return (unsigned char)byte >= ' ' || byte == '\r' || byte == '\n';
}

void replay_feed(Replay *replay, const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;) {
        size_t run = 0;

        while (replay->state == IN_TEXT && bytes + run < end && is_plain(bytes[run]))
            run++;
        if (run)
            keep(replay, bytes, run);
        else
            feed_byte(replay, *bytes);
        bytes += run ?: 1;
    }
}

static void render_modes(const Replay *replay, char action, GString *out)
{
    for (size_t i = 0; i < G_N_ELEMENTS(MODES); i++)
        if (replay->modes[i] == action)
            g_string_append_printf(out, "\x1b[?%ld%c", MODES[i], action);
}

GString *replay_render(const Replay *replay)
{
    GString *out = g_string_new(NULL);

    /* Modes come first, so that a character which is not whole yet stays last. Switching one mouse mode off
     * switches all off. */
    render_modes(replay, 'l', out);
    render_modes(replay, 'h', out);
    if (replay->keypad)
        g_string_append_printf(out, "\x1b%c", replay->keypad);
    g_string_append_len(out, replay->normal->str, (gssize)replay->normal->len);
    if (replay->alternate) {
        g_string_append(out, "\x1b[?1049h");
        g_string_append_len(out, replay->alternate->str, (gssize)replay->alternate->len);
    }
    if (replay->state != IN_TEXT)
        g_string_append(out, replay->sequence->str);
    return out;
}

bool replay_needs_redraw(const Replay *replay)
{
    return replay->alternate_cut;
}

Replay *replay_new(void)
{
    Replay *replay = g_new(Replay, 1);

    *replay = (Replay){.sequence = g_string_new(NULL), .normal = g_string_new(NULL)};
    return replay;
}

void replay_free(Replay *replay)
{
    show_alternate(replay, false);
    g_string_free(replay->sequence, true);
    g_string_free(replay->normal, true);
    g_free(replay);
}
