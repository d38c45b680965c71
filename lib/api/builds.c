/* Names for a build that is known only from a stored report. */
#include "lib/api/handles.h"

#include "lib/frames/tail_calls.h"
#include "lib/runtimes/go/internal_code.h"

#include <sys/param.h>

static bool accept_binary(struct file_query *query, const struct elf_file *file)
{
    return query_accept_build_id(query, file) &&
           (elf_file_section(file, ".text") || query_refuse(query, "has no code"));
}

static struct image *seek_image(struct inquest_session *session, const char *path,
                                const char *build_id, bool may_fetch)
{
    struct finder *finder = &session->finder;
    struct warnings ignored = {0};
    struct file_query query = {finder,   build_id,         path,         accept_binary, NULL,
                               &ignored, .role = "binary", .owner = path};

    if (finder->options.executable)
        query_path(&query, &finder->host, "%s", finder->options.executable);
    query_path(&query, &finder->sysroot, "%s", path);
    query_folders(&query, "");
    if (may_fetch)
        query_fetch(&query, INQUEST_ARTIFACT_EXECUTABLE);
    warnings_deinit(&ignored);
    return image_set_get(&session->images, finder, path, build_id, query.found);
}

static struct image *find_image(struct inquest_session *session, const char *path,
                                const char *build_id)
{
    for (struct image *image = image_set_candidates(&session->images, path); image;
         image = image->next_alike)
        if (image->build_id && strcmp(image->build_id, build_id) == 0 &&
            strcmp(image->path, path) == 0)
            return image;
    return seek_image(session, path, build_id, false);
}

/* Names seldom need the binary, so it is not downloaded before something does. */
static struct image *with_binary(struct inquest_session *session, struct image *image)
{
    if (!image || image->binary || !image->build_id || image->binary_fetch_tried ||
        !session->finder.options.fetch)
        return image;
    image->binary_fetch_tried = true;
    return seek_image(session, image->path, image->build_id, true);
}

static struct image *image_in_use(struct inquest_session *session, const char *path)
{
    struct image *image = image_set_candidates(&session->images, path);

    while (image && (image->build_id || strcmp(image->path, path) != 0))
        image = image->next_alike;
    return image;
}

static struct image *image_at(struct inquest_session *session, const struct inquest_place *place)
{
    const char *id = place->build_id;

    return !id ? image_in_use(session, place->path)
           : strlen(id) > 2 && !id[strspn(id, "0123456789abcdef")]
               ? find_image(session, place->path, id)
               : NULL;
}

static bool locate(struct image *image, const struct inquest_place *place, struct code_place *found)
{
    const struct elf_file *file = !image          ? NULL
                                  : image->binary ? image->binary
                                                  : image_debug_file(image);
    const struct elf_segment *first = file ? elf_layout_find(&file->layout, PT_LOAD) : NULL;

    /* A module starts at the page that holds its ELF header. */
    if (first)
        *found = (struct code_place){image, first->address - first->offset + place->offset};
    return first;
}

bool session_find_code(struct inquest_session *session, const struct inquest_place *place,
                       struct code_place *found)
{
    return locate(with_binary(session, image_at(session, place)), place, found);
}

bool session_find_place(struct inquest_session *session, const struct inquest_place *place,
                        struct code_place *found)
{
    return locate(image_at(session, place), place, found) ||
           session_find_code(session, place, found);
}

static const char *describe_lack(struct image *image, const struct naming *naming)
{
    if (naming->lacking)
        return arena_format(&image->arena, LACKING_SPLIT_FILE, naming->lacking, image->path);
    ARRAY_FOR_EACH (warning, &image->warnings.list)
        if (strcmp(warning->code, "missing-debug-file") == 0)
            return warning->message;
    return NULL;
}

struct inquest_build_names inquest_name_place(struct inquest_session *session,
                                              const struct inquest_place *places, size_t count)
{
    ENTER_SESSION(session);
    struct code_place found[MAX_CODE_PLACES];
    struct inquest_names names;
    size_t known = 0;

    while (known < MIN(count, MAX_CODE_PLACES) &&
           session_find_place(session, &places[known], &found[known]))
        known++;
    const struct naming *naming = known ? symbolize_call(found, known, &names) : NULL;
    if (!naming || shortage_check())
        return (struct inquest_build_names){INQUEST_MODULE_MISSING};
    return (struct inquest_build_names){image_status(found->image), names,
                                        describe_lack(found->image, naming)};
}

bool inquest_place_is_internal(struct inquest_session *session, const struct inquest_place *place,
                               size_t index)
{
    ENTER_SESSION(session);
    struct inquest_names names;
    struct code_place found;

    return session_find_code(session, place, &found) && symbolize_call(&found, 1, &names) &&
           index < names.count && go_location_is_internal(&found, &names.locations[index], index);
}

enum inquest_module_status
inquest_symbolize_build(struct inquest_session *session, const char *path, const char *build_id,
                        uint64_t offset, const struct inquest_location **locations, size_t *count)
{
    struct inquest_build_names found =
        inquest_name_place(session, &(struct inquest_place){path, build_id, offset}, 1);

    *locations = found.names.locations;
    *count = found.names.count;
    return found.status;
}

struct listed_modules {
    struct inquest_session *session;
    const struct inquest_place *modules;
};

static struct image *open_listed(const void *context, size_t index, const char **path)
{
    const struct listed_modules *listed = context;

    *path = listed->modules[index].path;
    return image_at(listed->session, &listed->modules[index]);
}

void inquest_each_tail_call(struct inquest_session *session, const struct inquest_place places[2],
                            const struct inquest_place *modules, size_t module_count,
                            void (*visit)(void *context, const struct inquest_place *jump,
                                          const struct inquest_location *location),
                            void *context)
{
    ENTER_SESSION(session);
    struct listed_modules listed = {session, modules};
    struct linked_images images = {module_count ? modules->path : NULL, module_count, open_listed,
                                   &listed};
    struct code_place found[2], start;
    struct tail_calls calls;

    if (!session_find_place(session, &places[1], &found[1]) ||
        !session_find_place(session, &places[0], &found[0]))
        return;
    tail_calls_between(&images, found, &calls);
    for (size_t i = 0; i < calls.count && !shortage_check(); i++) {
        const struct code_place *jump = &calls.frames[i].jump;
        struct inquest_place place = {jump->image->path, jump->image->build_id};
        if (!session_find_place(session, &place, &start))
            return;
        place.offset = jump->address - start.address;
        visit(context, &place, &calls.frames[i].location);
    }
}
