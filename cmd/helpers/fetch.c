/* inquest-fetch executable|debuginfo BUILD_ID [CACHE]: prints the path of a file from debuginfod.
 */
#include "cmd/command.h"

#include <elfutils/debuginfod.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *path = NULL;

    if (argc < 3)
        return EXIT_USAGE;
    if (argc > 3)
        setenv("DEBUGINFOD_CACHE_PATH", argv[3], 1);
    debuginfod_client *client = debuginfod_begin();
    if (!client)
        return EXIT_FAILURE;
    /* A length of 0 says that the build-id is in hex. */
    int fd = (strcmp(argv[1], "executable") == 0
                  ? debuginfod_find_executable
                  : debuginfod_find_debuginfo)(client, (unsigned char *)argv[2], 0, &path);
    if (fd >= 0) {
        fputs(path, stdout);
        close(fd);
    }
    free(path);
    debuginfod_end(client);
    return fd >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
