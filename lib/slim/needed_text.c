#include "lib/slim/needed_text.h"

#include "lib/base/cleanup.h"

static void add_needed_string(struct secrets *secrets, const char *text)
{
    if (text)
        secrets_add_needed(secrets, text, strlen(text));
}

/* Java keeps the class of "shop.Till.poke" as "shop/Till". */
static void add_needed_class(struct secrets *secrets, const char *function)
{
    const char *method = function ? strrchr(function, '.') : NULL;
    AUTO_FREE char *class = method ? strndup(function, (size_t)(method - function)) : NULL;

    for (char *dot = class; dot && (dot = strchr(dot, '.'));)
        *dot = '/';
    add_needed_string(secrets, class);
}

/* A managed program's functions and files are named in its heap, and $PWD starts most paths. */
static void add_needed_names(struct secrets *secrets, const struct frame_model *model)
{
    for (size_t thread = 0; thread < model->unwinder->map->snapshot->notes.thread_count; thread++)
        for (size_t i = 0; i < model->threads[thread].count; i++) {
            const struct inquest_named_frame *frame = &model->threads[thread].named[i];
            if (!frame->runtime)
                continue;
            add_needed_string(secrets, frame->location->function);
            add_needed_string(secrets, frame->location->file);
            if (strcmp(frame->runtime, "java") == 0)
                add_needed_class(secrets, frame->location->function);
        }
}

void needed_text_add(struct secrets *secrets, const struct frame_model *model,
                     const char *last_words, const struct selection *selection)
{
    const struct notes *notes = &model->unwinder->map->snapshot->notes;

    /* A note whose owner is masked cannot be read. */
    add_needed_string(secrets, "CORE");
    add_needed_string(secrets, "LINUX");
    add_needed_string(secrets, notes->process.name);
    add_needed_string(secrets, notes->process.arguments);
    add_needed_string(secrets, last_words);
    for (size_t i = 0; i < notes->file_count; i++)
        if (!i || strcmp(notes->files[i].path, notes->files[i - 1].path) != 0)
            add_needed_string(secrets, notes->files[i].path);
    ARRAY_FOR_EACH (path, &selection->library_paths)
        add_needed_string(secrets, *path);
    add_needed_names(secrets, model);
}
