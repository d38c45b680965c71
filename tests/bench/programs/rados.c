/* Aborts while Ceph's client library, a large body of C++, waits for a silent server. With an
 * argument, it crashes inside the library before it connects. */
#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int rados_create(void **cluster, const char *user);
int rados_conf_set(void *cluster, const char *option, const char *value);
int rados_conf_read_file(void *cluster, const char *path);
int rados_connect(void *cluster);

static void *connect_to(void *cluster)
{
    rados_connect(cluster);
    return NULL;
}

int main(int argc, char **argv)
{
    struct sockaddr_in silent = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof silent;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    char server[64];
    pthread_t thread;
    void *cluster;

    if (bind(listener, (struct sockaddr *)&silent, size) || listen(listener, 8) ||
        getsockname(listener, (struct sockaddr *)&silent, &size))
        return 2;
    snprintf(server, sizeof server, "v2:127.0.0.1:%d", ntohs(silent.sin_port));
    if (rados_create(&cluster, NULL) || rados_conf_set(cluster, "mon_host", server) ||
        (argc > 1 && rados_conf_read_file(cluster, (const char *)strlen(argv[1]))) ||
        rados_conf_set(cluster, "auth_client_required", "none") ||
        pthread_create(&thread, NULL, connect_to, cluster))
        return 2;
    sleep(1);
    abort();
}
