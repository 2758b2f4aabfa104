#include "guest/manifest_file.h"

#include "guest/config.h"
#include "lib/stream.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/inotify.h>

#define SETTLE_S 0.1 /* an editor saves in several steps */
#define POLL_S 2.0   /* where the kernel has no inotify watch to spare */
#define WATCHED (IN_CLOSE_WRITE | IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB)

static Stream *notifications;
static ev_timer timer;
static void (*on_file_change)(void);

Manifest *manifest_file_load(GString *copy)
{
    g_autofree char *path = g_build_filename(config_app_dir(), MANIFEST_FILE, NULL);
    g_autofree char *text = g_malloc(MANIFEST_MAX_BYTES + 1);
    autoclose int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = fd < 0 ? -1 : pread(fd, text, MANIFEST_MAX_BYTES + 1, 0);
    int error_number = length < 0 ? errno : 0;
    Manifest *manifest =
        manifest_parse(length < 0 ? NULL : text, (size_t)MAX(length, 0), json_item(config_json(), "env"));

    if (copy && length > 0)
        g_string_append_len(copy, text, length);
    if (error_number && error_number != ENOENT)
        g_ptr_array_add(manifest->errors, g_strdup_printf("cannot be read: %s", g_strerror(error_number)));
    return manifest;
}

static void schedule(double delay_s)
{
    timer.repeat = delay_s;
    ev_timer_again(EV_DEFAULT, &timer);
}

static void on_notifications(void *data, const char *bytes, size_t length)
{
    g_autofree char *app_name = g_path_get_basename(config_app_dir());
    struct inotify_event event;

    for (size_t offset = 0; offset < length; offset += sizeof event + event.len) {
        const char *name = bytes + offset + sizeof event;

        memcpy(&event, bytes + offset, sizeof event);
        if (!event.len || str_equal(name, MANIFEST_FILE) || str_equal(name, app_name))
            schedule(SETTLE_S);
    }
}

static void on_notifications_end(void *data, const GError *error)
{
    g_clear_pointer(&notifications, stream_free);
    schedule(POLL_S);
}

/* The workspace is watched too, as the app directory may be replaced. */
static void renew_watches(void)
{
    static const StreamHandler HANDLER = {.on_read = on_notifications, .on_end = on_notifications_end};
    int fd = notifications ? stream_fd(notifications) : inotify_init1(IN_CLOEXEC);

    if (fd >= 0 && !notifications)
        notifications = stream_new(fd, &HANDLER, NULL);

    bool watched = fd >= 0 && inotify_add_watch(fd, config_workspace_dir(), WATCHED) >= 0 &&
                   inotify_add_watch(fd, config_app_dir(), WATCHED) >= 0;
    schedule(watched ? 0 : POLL_S);
}

static void on_timer(struct ev_loop *loop, ev_timer *watcher, int events)
{
    renew_watches();
    on_file_change();
}

void manifest_file_watch(void (*on_change)(void))
{
    on_file_change = on_change;
    ev_init(&timer, on_timer);
    renew_watches();
}
