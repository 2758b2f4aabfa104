/* The databases that sandbox.yaml lists under `services`. The supervisor runs them like other processes. */
#pragma once

#include "lib/manifest.h"

/* Where they keep their data: in the home or, in a release, with the app's production data. */
char *services_folder(void);

/* Puts their URLs in the environment of whatever starts from now on. True if that is a change. */
bool services_adopt(const Manifest *manifest);

GStrv services_server_argv(const char *name);
/* As config_shell, but the script starts only once the adopted services answer. */
GStrv services_client_argv(const char *script);
