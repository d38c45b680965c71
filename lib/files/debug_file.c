/* Finds an image's separate debug file, and the supplement that dwz has made of part of it. */
#include "lib/elf/file_pages.h"
#include "lib/elf/inflation.h"
#include "lib/files/image.h"
#include "lib/input/deflate.h"

#include <sys/param.h>

struct debug_link {
    const char *name; /* NULL if there is no link */
    uint32_t checksum;
};

static struct debug_link read_debug_link(struct image *image)
{
    struct bytes bytes = section_contents(image->binary, ".gnu_debuglink", &image->arena);
    const char *name = bytes_string(&bytes);

    bytes_skip(&bytes, -(strlen(name) + 1) & 3);
    uint32_t checksum = bytes_u32(&bytes);
    return (struct debug_link){bytes.failed ? NULL : name, checksum};
}

static bool is_linked(struct debug_link link, const struct elf_file *file)
{
    uint32_t checksum = 0;

    for (struct bytes rest = file->bytes; link.name && bytes_left(&rest);) {
        size_t size = MIN(bytes_left(&rest), FILE_PAGES_STRIDE);
        const uint8_t *piece = bytes_skip(&rest, size);
        checksum = gzip_checksum(checksum, piece, size);
        file_pages_release(file, piece, size);
    }
    return link.name && checksum == link.checksum;
}

/* What a debug file must have to belong to the image. */
struct debug_criteria {
    struct debug_link link;
    const char *section;
    bool was_fetched; /* a server has a file, be it of use or not */
};

static bool accept_debug_file(struct file_query *query, const struct elf_file *file)
{
    struct debug_criteria *criteria = query->context;

    criteria->was_fetched |= !file->root && !*file->path;
    if (!elf_file_section(file, criteria->section))
        return query_refuse(query, strcmp(criteria->section, ".symtab") == 0 ? "has no symbol table"
                                                                             : "has no DWARF");
    /* The checksum means reading the whole file, so it counts only where there is no build-id. */
    if (query->build_id ? query_accept_build_id(query, file) : is_linked(criteria->link, file))
        return true;
    warnings_add(query->warnings, "debug-file-mismatch",
                 "%s is the debug file of another build, and was not used", file->shown_path);
    return query->build_id ? false : query_refuse(query, "fails the checksum in .gnu_debuglink");
}

static void query_debug_link(struct file_query *query, const struct image *image)
{
    const struct root *sysroot = &query->finder->sysroot;
    int folder = folder_length(image->path);
    const char *name = query->path;

    if (!name)
        return;
    query_path(query, sysroot, "%.*s%s", folder, image->path, name);
    query_path(query, sysroot, "%.*s.debug/%s", folder, image->path, name);
    query_path(query, sysroot, "/usr/lib/debug/%.*s%s", folder, image->path, name);
    query_beside(query, image->binary, name);
}

static struct elf_file *find_debug_file(struct image *image, const char *section, bool *may_fetch)
{
    struct debug_criteria criteria = {read_debug_link(image), section};
    struct file_query query = {image->finder,        image->build_id,     criteria.link.name,
                               accept_debug_file,    &criteria,           &image->warnings,
                               .role = "debug file", .owner = image->path};

    query_debug_link(&query, image);
    query_folders(&query, ".debug");
    if (*may_fetch)
        query_fetch(&query, INQUEST_ARTIFACT_DEBUG_INFO);
    *may_fetch = criteria.was_fetched;
    return query.found;
}

const struct elf_file *image_debug_file(struct image *image)
{
    if (image->debug_sought)
        return image->debug;
    image->debug_sought = true;
    if (elf_file_section(image->binary, ".debug_info")) {
        finder_trace(image->finder, "debug file of %s: not needed, as the binary has DWARF",
                     image->path);
        return image->debug = image->binary;
    }

    bool may_fetch = true;
    image->debug = elf_file_keep(find_debug_file(image, ".debug_info", &may_fetch), &image->arena);
    /* An unstripped copy of a program built without -g still has its names. */
    if (!image->debug && !elf_file_section(image->binary, ".symtab"))
        image->debug = elf_file_keep(find_debug_file(image, ".symtab", &may_fetch), &image->arena);
    return image->debug;
}

bool image_debug_file_is_intact(struct image *image)
{
    return image->debug != image->binary && is_linked(read_debug_link(image), image->debug);
}

/* DWARF 5's .debug_sup: a version, a flag, a path and a checksum. */
static const char *read_debug_sup(const struct elf_file *file, struct arena *arena,
                                  const char **path)
{
    struct bytes bytes = bytes_from(section_contents(file, ".debug_sup", arena), 3);

    *path = bytes_string(&bytes);
    uint64_t size = bytes_uleb(&bytes);
    return build_id_text(bytes_take(&bytes, size), arena);
}

const char *supplement_checksum(const struct elf_file *file, struct arena *arena)
{
    const char *path, *checksum = read_debug_sup(file, arena, &path);

    return *path ? NULL : checksum;
}

const char *supplement_link(const struct elf_file *file, struct arena *arena, const char **path)
{
    struct bytes link = section_contents(file, ".gnu_debugaltlink", arena);

    *path = bytes_string(&link);
    const char *id = build_id_text(link, arena) ?: read_debug_sup(file, arena, path);
    return **path ? id : NULL;
}

static bool accept_supplement(struct file_query *query, const struct elf_file *file)
{
    struct image *image = query->context;
    const char *checksum = supplement_checksum(file, &image->arena);

    return query_accept_build_id(query, file) ||
           (checksum && strcmp(checksum, query->build_id) == 0);
}

static struct elf_file *find_supplement(struct image *image, const char *id, const char *path)
{
    struct file_query query = {image->finder,
                               id,
                               path,
                               accept_supplement,
                               image,
                               &image->warnings,
                               .role = "dwz file",
                               .owner = image->path};

    if (*path == '/')
        query_path(&query, &image->finder->sysroot, "%s", path);
    else
        query_beside(&query, image->debug, path);
    query_folders(&query, ".debug");
    query_fetch(&query, INQUEST_ARTIFACT_DEBUG_INFO);
    return query.found;
}

const struct elf_file *image_supplement(struct image *image)
{
    if (image->supplement_sought || !elf_file_section(image_debug_file(image), ".debug_info"))
        return image->supplement;
    image->supplement_sought = true;

    const char *path, *id = supplement_link(image->debug, &image->arena, &path);
    if (id && !(image->supplement = elf_file_keep(find_supplement(image, id, path), &image->arena)))
        warnings_add(&image->warnings, "missing-debug-file",
                     "%s, which holds debug information shared with %s, was not found; supply it "
                     "through --search",
                     path, image->path);
    return image->supplement;
}
