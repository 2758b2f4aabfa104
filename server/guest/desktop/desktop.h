/* An X server, a window manager and a browser, which run only from desktop_start to desktop_stop. */
#pragma once

#include "lib/call.h"
#include "lib/json.h"

#define DESKTOP_SOCKET "/tmp/.desktop-vnc"

typedef struct {
    int64_t width;
    int64_t height;
} DesktopSize;

#define DESKTOP_DEFAULT_SIZE ((DesktopSize){1280, 800})

bool desktop_is_installed(void);
/* For its programs, which come before any of the same name in the image. */
GStrv desktop_environment(void);
/* Calls back once it is ready. One that runs already keeps its size. */
Call *desktop_start(DesktopSize size, DoneFn *done, void *data);
void desktop_stop(void);

/* ERROR_CONFLICT unless it is ready. */
bool desktop_require_running(GError **error);
DesktopSize desktop_size(void);
/* {status, width?, height?} */
cJSON *desktop_to_json(void);
