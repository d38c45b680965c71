#include "tests/support/loose_image.h"

#include "lib/arch/arch.h"

#include <err.h>
#include <fcntl.h>

void loose_image_init(struct loose_image *loose, const char *path, bool with_debug_files)
{
    struct inquest_error error;

    if (!finder_init(&loose->finder, &(struct inquest_options){0}, &error))
        errx(EXIT_FAILURE, "%s", error.message);
    struct elf_file *file = elf_file_open(open(path, O_RDONLY | O_CLOEXEC));
    if (!file)
        errx(EXIT_FAILURE, "%s is no ELF file", path);
    file->shown_path = path;
    loose->arch = arch_for(file->layout.header.machine, file->layout.header.format);
    loose->image =
        image_create(&loose->finder, path, with_debug_files ? file->identity.build_id : NULL, file);
    if (!loose->arch || !loose->image)
        errx(EXIT_FAILURE, "%s is of an unsupported architecture", path);
}

void loose_image_deinit(struct loose_image *loose)
{
    image_destroy(loose->image);
    finder_deinit(&loose->finder);
}
