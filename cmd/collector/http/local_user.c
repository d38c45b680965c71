#include "cmd/collector/http/local_user.h"

#include "lib/base/array.h"
#include "lib/base/cleanup.h"

#include <grp.h>
#include <netinet/in.h>
#include <pwd.h>
#include <string.h>

enum { MAX_GROUPS = 1024, ENTRY_BYTES = 32 << 10 };

struct endpoint {
    struct in6_addr address; /* an IPv4 one is mapped */
    unsigned port;
};

union socket_name {
    struct sockaddr_in6 v6;
    struct sockaddr_in v4;
    struct sockaddr any;
};

static struct endpoint endpoint_of(const union socket_name *name)
{
    if (name->any.sa_family == AF_INET6)
        return (struct endpoint){name->v6.sin6_addr, ntohs(name->v6.sin6_port)};
    return (struct endpoint){{.s6_addr32 = {0, 0, htonl(0xffff), name->v4.sin_addr.s_addr}},
                             ntohs(name->v4.sin_port)};
}

/* As /proc/net has it: the address's last so many words in the host's byte order, and the port. */
static void write_endpoint(char *text, const struct endpoint *endpoint, int words)
{
    text += strlen(text);
    *text++ = ' ';
    for (int i = 4 - words; i < 4; i++)
        text += sprintf(text, "%08X", endpoint->address.s6_addr32[i]);
    sprintf(text, ":%04X", endpoint->port);
}

static bool find_owner(const char *table, int words, const struct endpoint *theirs,
                       const struct endpoint *ours, uid_t *owner)
{
    AUTO_FILE FILE *file = fopen(table, "re");
    char wanted[96] = "", line[512], uid[16], inode[24];

    write_endpoint(wanted, theirs, words);
    write_endpoint(wanted, ours, words);
    while (file && fgets(line, sizeof line, file)) {
        const char *found = strstr(line, wanted);
        /* A socket that has been closed has no inode, and is listed as root's. */
        if (found && sscanf(found, "%*s %*s %*s %*s %*s %*s %15s %*s %23s", uid, inode) == 2 &&
            strcmp(inode, "0") != 0) {
            *owner = (uid_t)strtoul(uid, NULL, 10);
            return true;
        }
    }
    return false;
}

static bool find_peer(int connection, uid_t *peer)
{
    union socket_name own = {0}, other = {0};

    if (getsockname(connection, &own.any, &(socklen_t){sizeof own}) != 0 ||
        getpeername(connection, &other.any, &(socklen_t){sizeof other}) != 0)
        return false;

    struct endpoint ours = endpoint_of(&own), theirs = endpoint_of(&other);
    return (IN6_IS_ADDR_V4MAPPED(&theirs.address) &&
            find_owner("/proc/self/net/tcp", 1, &theirs, &ours, peer)) ||
           find_owner("/proc/self/net/tcp6", 4, &theirs, &ours, peer);
}

/* These groups' members can read every user's crashes in the journal, or become root. */
static bool is_administrator(uid_t uid)
{
    static const char *const names[] = {"adm", "systemd-journal", "sudo", "wheel"};
    char text[ENTRY_BYTES];
    struct passwd user, *found_user;
    struct group group, *found_group;
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;

    if (getpwuid_r(uid, &user, text, sizeof text, &found_user) != 0 || !found_user ||
        getgrouplist(user.pw_name, user.pw_gid, groups, &count) < 0)
        return false;
    for (size_t i = 0; i < LENGTH(names); i++)
        if (getgrnam_r(names[i], &group, text, sizeof text, &found_group) == 0 && found_group)
            for (int j = 0; j < count; j++)
                if (groups[j] == group.gr_gid)
                    return true;
    return false;
}

bool local_user_is_trusted(int connection)
{
    uid_t peer;

    return find_peer(connection, &peer) && (peer == geteuid() || !peer || is_administrator(peer));
}
