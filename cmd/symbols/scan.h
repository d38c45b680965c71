/* How inquest-scan, which parses files, tells `inquest symbols`, which has the network code, of
 * each that it finds. Its standard output is a socket for packets. Each packet is answered with a
 * byte once it has been dealt with, so that only one unpacked file takes room at a time. */
#pragma once

#include "cmd/symbols/build_file.h"

#include <limits.h>

struct scanned_file {
    char path[PATH_MAX];
    struct build_file file;
    struct inquest_error error; /* its kind is 0 if the file is of use */
};

/* `fd` is -1 for a file with an error. False if nobody is listening. */
bool scan_announce(int socket, const struct scanned_file *scanned, int fd);
/* False at the end. Call scan_acknowledge() after each. */
bool scan_receive(int socket, struct scanned_file *scanned, int *fd);
void scan_acknowledge(int socket);
