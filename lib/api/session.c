#include "lib/api/handles.h"
#include "lib/elf/go_module.h"
#include "lib/frames/name_cache.h"

struct inquest_session *inquest_session_create(const struct inquest_options *options,
                                               struct inquest_error *error)
{
    static const struct inquest_options defaults;
    struct inquest_session *session = calloc(1, sizeof *session);

    if (!session) {
        error_no_memory(error);
    } else if (!finder_init(&session->finder, options ? options : &defaults, error)) {
        inquest_session_destroy(session);
        return NULL;
    }
    return session;
}

void inquest_session_trace_files(struct inquest_session *session,
                                 void (*trace)(void *context, const char *message))
{
    session->finder.trace = trace;
}

void inquest_session_watch_inflation(struct inquest_session *session,
                                     void (*progress)(void *context, uint64_t done, uint64_t total))
{
    session->finder.inflation_watcher =
        (struct inflation_watcher){progress, session->finder.options.context};
}

void inquest_session_redirect_files(struct inquest_session *session,
                                    int (*open_file)(void *context, const char *path))
{
    session->finder.sysroot.open_file = open_file;
    session->finder.sysroot.context = session->finder.options.context;
}

void inquest_session_expect_values(struct inquest_session *session)
{
    session->keeps_registers_for_values |= !session->finder.options.all_registers;
    session->finder.options.all_registers = true;
}

void inquest_session_guard_values(struct inquest_session *session,
                                  bool (*allow)(void *context, const char *module))
{
    session->allow_values = allow;
}

bool inquest_session_add_file(struct inquest_session *session,
                              const struct inquest_packed_file *file)
{
    ENTER_SESSION(session);
    session->finder.are_packed_sorted = false;
    return ARRAY_PUSH(&session->finder.packed, *file);
}

void inquest_session_use_indexes(struct inquest_session *session, int folder)
{
    session->finder.index_folder = folder;
}

/* Go's own tables name its code, and its DWARF is read only for values. */
static bool needs_dwarf(const struct image *image)
{
    return image->debug_info || (image->names_opened && !(image->go && image->go->format));
}

void inquest_session_visit_unindexed(struct inquest_session *session,
                                     void (*visit)(void *context,
                                                   const struct inquest_unindexed_file *file),
                                     void *context)
{
    ENTER_SESSION(session);

    for (struct image *image = session->images.first; image; image = image->next) {
        const struct elf_file *files[] = {image->debug, image->supplement};
        if (image->are_indexes_checked || !needs_dwarf(image))
            continue;
        image->are_indexes_checked = true;
        for (size_t i = 0; i < LENGTH(files); i++)
            if (debug_info_lacks_index(image, files[i]))
                visit(context,
                      &(struct inquest_unindexed_file){files[i]->shown_path,
                                                       files[i]->identity.build_id, files[i]->fd});
    }
}

void inquest_session_save(struct inquest_session *session)
{
    if (session && !session->out_of_memory)
        name_caches_save(&session->images, &session->finder);
}

bool inquest_out_of_memory(const struct inquest_session *session)
{
    return session->out_of_memory;
}

void inquest_session_destroy(struct inquest_session *session)
{
    if (!session)
        return;
    inquest_session_save(session);
    image_set_deinit(&session->images);
    finder_deinit(&session->finder);
    free(session);
}
