/* The handlers of FILE_ROUTES. docs/files.md describes them. */
#pragma once

#include "guest/http.h"

HandlerFn files_list, files_search, files_watch, files_export, files_build_context;
HandlerFn files_read, files_download, files_stat;
HandlerFn files_write, files_chmod, files_mkdir, files_move, files_delete, files_import;
HandlerFn upload_create, upload_get, upload_put_part, upload_complete, upload_cancel;
