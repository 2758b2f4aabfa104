#include "guest/routes.h"
#include "guest/files/handlers.h"

const Route FILE_ROUTES[] = {
    {"GET", "/files", files_list, 0},
    {"PUT", "/files", files_write, HTTP_MAX_BODY_BYTES},
    {"PATCH", "/files", files_chmod, 0},
    {"DELETE", "/files", files_delete, 0},
    {"GET", "/files/content", files_read, 0},
    {"GET", "/files/download", files_download, 0},
    {"GET", "/files/stat", files_stat, 0},
    {"GET", "/files/search", files_search, 0},
    {"GET", "/files/watch", files_watch, 0},
    {"POST", "/files/mkdir", files_mkdir, 0},
    {"POST", "/files/move", files_move, 0},
    {"POST", "/files/uploads", upload_create, 0},
    {"GET", "/files/uploads/{upload}", upload_get, 0},
    {"PUT", "/files/uploads/{upload}", upload_put_part, HTTP_MAX_BODY_BYTES},
    {"DELETE", "/files/uploads/{upload}", upload_cancel, 0},
    {"POST", "/files/uploads/{upload}/complete", upload_complete, 0},
    {"GET", "/export", files_export, 0},
    {"GET", "/build-context", files_build_context, 0},
    {"POST", "/import", files_import, HTTP_MAX_BODY_BYTES},
    {0},
};
