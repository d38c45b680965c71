#include "cmd/symbols/scan.h"

#include <errno.h>
#include <sys/socket.h>

union descriptor_room {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

bool scan_announce(int socket, const struct scanned_file *scanned, int fd)
{
    union descriptor_room room = {.bytes = {0}};
    struct msghdr message = {.msg_iov = &(struct iovec){(void *)scanned, sizeof *scanned},
                             .msg_iovlen = 1,
                             .msg_control = fd < 0 ? NULL : &room,
                             .msg_controllen = fd < 0 ? 0 : sizeof room};

    room.header.cmsg_len = CMSG_LEN(sizeof fd);
    room.header.cmsg_level = SOL_SOCKET;
    room.header.cmsg_type = SCM_RIGHTS;
    memcpy(room.bytes + CMSG_LEN(0), &fd, sizeof fd);
    return TEMP_FAILURE_RETRY(sendmsg(socket, &message, MSG_NOSIGNAL)) > 0 &&
           TEMP_FAILURE_RETRY(read(socket, &(char){0}, 1)) == 1;
}

bool scan_receive(int socket, struct scanned_file *scanned, int *fd)
{
    union descriptor_room room;
    struct msghdr message = {.msg_iov = &(struct iovec){scanned, sizeof *scanned},
                             .msg_iovlen = 1,
                             .msg_control = &room,
                             .msg_controllen = sizeof room};

    *fd = -1;
    if (TEMP_FAILURE_RETRY(recvmsg(socket, &message, MSG_CMSG_CLOEXEC)) != sizeof *scanned)
        return false;
    if (message.msg_controllen)
        memcpy(fd, room.bytes + CMSG_LEN(0), sizeof *fd);
    return true;
}

void scan_acknowledge(int socket)
{
    send(socket, "", 1, MSG_NOSIGNAL);
}
