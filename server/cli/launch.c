/* PREFIX/bin/sbx. It is linked statically, and becomes the program in PREFIX/lib/sandboxd/cli, which brings
 * its own loader and libraries. So sbx runs on any Linux, whatever it was built on. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXIT_SBX_FAILED 125

static char *in_bundle(const char *self, const char *name)
{
    char *path = NULL;

    if (asprintf(&path, "%.*s/../lib/sandboxd/cli/%s", (int)(strrchr(self, '/') - self), self, name) < 0)
        abort();
    return path;
}

int main(int argc, char **argv)
{
    static char self[PATH_MAX];

    if (argc < 1 || readlink("/proc/self/exe", self, sizeof self - 1) < 0) {
        perror("sbx: /proc/self/exe");
        return EXIT_SBX_FAILED;
    }

    char *loader[] = {in_bundle(self, "ld.so"),   "--library-path", in_bundle(self, "lib"), "--argv0", self,
                      in_bundle(self, "sbx-main")};
    const size_t count = sizeof loader / sizeof *loader;
    char **command = calloc(count + (size_t)argc, sizeof *command);

    if (!command)
        abort();
    memcpy(command, loader, sizeof loader);
    memcpy(command + count, argv + 1, (size_t)(argc - 1) * sizeof *argv);
    execv(command[0], command);
    fprintf(stderr, "sbx: cannot run %s: %s\n", command[0], strerror(errno));
    return EXIT_SBX_FAILED;
}
