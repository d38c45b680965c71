#include "cmd/symbols/scan.h"

#include "cmd/isolate/fd_message.h"

#include <errno.h>
#include <sys/socket.h>

bool scan_announce(int socket, const struct scanned_file *scanned, int fd)
{
    return fd_message_send(socket, scanned, sizeof *scanned, fd) &&
           TEMP_FAILURE_RETRY(read(socket, &(char){0}, 1)) == 1;
}

bool scan_receive(int socket, struct scanned_file *scanned, int *fd)
{
    return fd_message_receive(socket, scanned, sizeof *scanned, fd);
}

void scan_acknowledge(int socket)
{
    send(socket, "", 1, MSG_NOSIGNAL);
}
