#include "cmd/hook/container/file_server.h"

#include "cmd/isolate/fd_message.h"
#include "lib/base/cleanup.h"
#include "lib/files/root.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* A request is a path and its zero. An answer is an errno, with a descriptor if that is 0. */

enum { SERVER_CPU_SECONDS = 60, SERVER_MIB = 64 };

/* Sends the descriptor, or errno if it is -1. */
static void send_file(int socket, int fd)
{
    int failure = fd >= 0 ? 0 : errno ? errno : ENOENT;

    if (!fd_message_send(socket, &failure, sizeof failure, fd))
        _exit(EXIT_FAILURE);
}

static int receive_file(int socket)
{
    int failure = EIO, fd;

    fd_message_receive(socket, &failure, sizeof failure, &fd);
    /* The kernel drops a descriptor for which the receiver has no room. */
    errno = failure ? failure : EMFILE;
    return fd;
}

void keep_readable_files(fd_list *files)
{
    size_t kept = 0;

    ARRAY_FOR_EACH (file, files)
        if (faccessat(*file, "", R_OK, AT_EMPTY_PATH | AT_EACCESS) == 0)
            files->items[kept++] = *file;
        else
            close(*file);
    files->count = kept;
}

/* The server of a view stays root, to enter the runtime's folders, but keeps no right to pass over
 * a file's mode. CAP_SYS_ADMIN, if it is there, lets it see which folders are opaque. */
static bool limit_rights(const struct identity *reader)
{
    const uint32_t kept = 1 << CAP_SETUID | 1 << CAP_SETGID | 1 << CAP_SYS_ADMIN;
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

    if (syscall(SYS_capget, &header, sets) != 0)
        return false;
    sets[0] = (struct __user_cap_data_struct){sets[0].effective & kept, sets[0].permitted & kept};
    sets[1] = (struct __user_cap_data_struct){0};
    return syscall(SYS_capset, &header, sets) == 0 &&
           (geteuid() != 0 || setgroups(reader->group_count, reader->groups) == 0);
}

static _Noreturn void serve(int socket, struct view *view, int root, fd_list *files)
{
    struct sandbox sandbox = {view->reader, root, SERVER_CPU_SECONDS, SERVER_MIB};
    struct inquest_error ignored;
    char path[PATH_MAX + 1] = "";

    /* The core's writer and the report's reader wait until every copy of their pipe is closed. */
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    if (root >= 0 ? !sandbox_enter(&sandbox, &ignored) : !limit_rights(&view->reader))
        _exit(EXIT_FAILURE);
    keep_readable_files(files);
    ARRAY_FOR_EACH (file, files)
        send_file(socket, *file);
    /* This answer ends the list. */
    errno = ENOENT;
    send_file(socket, -1);
    while (TEMP_FAILURE_RETRY(read(socket, path, PATH_MAX)) > 0) {
        AUTO_CLOSE int file = root >= 0 ? root_open(&HOST_ROOT, path) : view_open(view, path);
        send_file(socket, file);
    }
    _exit(EXIT_SUCCESS);
}

int file_server_start(struct view *view, int root, fd_list *files, struct inquest_error *error)
{
    int ends[2] = {-1, -1};
    pid_t child = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;

    if (child == 0) {
        close(ends[0]);
        serve(ends[1], view, root, files);
    }
    AUTO_CLOSE int server = ends[0];
    cleanup_close(&ends[1]);
    ARRAY_FOR_EACH (file, files)
        close(*file);
    files->count = 0;
    for (int file; child > 0 && (file = receive_file(server)) >= 0;)
        ARRAY_PUSH(files, file);
    if (child > 0 && errno == ENOENT)
        return take_fd(&server);
    error_set(error, INQUEST_ERROR_SYSTEM, "cannot serve the process's own files: %m");
    return -1;
}

int file_server_open(int server, const char *path)
{
    static pthread_mutex_t request_lock = PTHREAD_MUTEX_INITIALIZER;
    int file = -1;

    pthread_mutex_lock(&request_lock);
    if (strlen(path) >= PATH_MAX)
        errno = ENAMETOOLONG;
    else if (!fd_message_send(server, path, strlen(path) + 1, -1))
        errno = EIO;
    else
        file = receive_file(server);
    pthread_mutex_unlock(&request_lock);
    return file;
}
