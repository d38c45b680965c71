/* Finding a source file under the working folder, the sysroot or a search folder. */
#include "lib/api/handles.h"
#include "lib/files/source_folders.h"
#include "lib/frames/source_match.h"

#include <sys/stat.h>

struct source_search {
    struct inquest_session *session;
    const struct inquest_place *place; /* NULL if any file will do */
    struct source_candidate candidate;
    int fd; /* the best so far */
    enum inquest_source_evidence match;
};

static bool is_file_at(int fd, const char *path)
{
    struct stat ours, theirs;

    return *path == '/' && fstat(fd, &ours) == 0 && stat(path, &theirs) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

static void try_path(struct source_search *search, const struct root *root, const char *path)
{
    const struct finder *finder = &search->session->finder;
    AUTO_CLOSE int fd = search->match >= INQUEST_SOURCE_LINES_AND_AGE ? -1 : root_open(root, path);
    enum inquest_source_evidence match = INQUEST_SOURCE_CHECKSUM;
    struct code_place place;

    if (fd < 0)
        return;
    if (search->place) {
        search->candidate.fd = fd;
        search->candidate.is_at_exact_path = finder->options.sysroot
                                                 ? root == &finder->sysroot
                                                 : is_file_at(fd, search->candidate.path);
        match = session_find_place(search->session, search->place, &place) && !shortage_check()
                    ? source_match(place, &search->candidate)
                    : INQUEST_SOURCE_NONE;
    }
    if (match > search->match) {
        cleanup_close(&search->fd);
        search->fd = take_fd(&fd);
        search->match = match;
    }
}

/* A checkout is often somewhere else than where it was built, so leading folders are dropped one by
 * one. A bare name is too likely to be another file's, unless the file is then checked. */
static void try_suffixes(struct source_search *search, const struct root *root)
{
    const char *path = search->candidate.path;

    try_path(search, root, path);
    if (*path != '/' || (!search->place && strncmp(path, "/usr/", 5) == 0))
        return;
    for (const char *rest = path;
         (rest = strchr(rest + 1, '/')) && (search->place || strchr(rest + 1, '/'));)
        try_path(search, root, rest);
}

static void try_working_folder(struct source_search *search)
{
    CLEANUP(root_deinit) struct root here = HOST_ROOT;
    AUTO_FREE char *folder = getcwd(NULL, 0);
    const char *path = search->candidate.path;
    struct inquest_error ignored;

    if (!folder || !root_init(&here, ".", "working folder", &ignored))
        return;
    size_t length = strlen(folder);
    if (strncmp(path, folder, length) == 0 && path[length] == '/')
        try_path(search, &here, path + length);
    else
        try_suffixes(search, &here);
}

static int find_source(struct source_search *search)
{
    ENTER_SESSION(search->session);
    const struct finder *finder = &search->session->finder;

    search->fd = -1;
    if (finder->options.sysroot)
        try_path(search, &finder->sysroot, search->candidate.path);
    for (size_t i = 0; i < finder->search_count; i++)
        try_suffixes(search, &finder->search[i]);
    try_working_folder(search);
    return search->fd;
}

/* Java records a file's package and name, but not the folder that the packages are in. */
static int find_in_package(struct inquest_session *session, const char *path)
{
    ENTER_SESSION(session);
    struct finder *finder = &session->finder;

    if (!session->source_folders)
        session->source_folders =
            source_folders_list(finder->search, finder->search_count, &finder->arena);
    return session->source_folders ? source_folders_open(session->source_folders, path) : -1;
}

int inquest_open_source(struct inquest_session *session, const char *path)
{
    int fd = find_source(&(struct source_search){session, NULL, {path}});

    return fd < 0 && *path != '/' && strchr(path, '/') ? find_in_package(session, path) : fd;
}

int inquest_open_compiled_source(struct inquest_session *session, const struct inquest_place *place,
                                 const char *file, unsigned line,
                                 enum inquest_source_evidence *evidence)
{
    struct source_search search = {session, place, {file, line}};
    int fd = find_source(&search);

    *evidence = search.match;
    return fd;
}
