/* A snapshot as one archive, made no faster than it is read. */
#pragma once

#include "core/core.h"

/* Returns false to get no more until export_resume. */
typedef bool ExportDataFn(void *data, const char *bytes, size_t length);

/* `done` has an error if what was given is not the whole archive. A cancel ends the work. */
Call *export_start(const cJSON *snapshot, ExportDataFn *on_data, DoneFn *done, void *data, GError **error);
void export_resume(Call *call);
