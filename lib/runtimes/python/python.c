/* CPython: puts each thread's Python frames among its native ones. */
#include "lib/base/text.h"
#include "lib/runtimes/python/reader.h"

#include "lib/base/bisect.h"
#include "lib/base/known_code.h"

#include <sys/param.h>

enum { MAX_FRAMES_IN_THREAD = 8192 };

static bool is_interpreters_name(const char *name)
{
    return (*name == 'p' || text_starts_with(name, "libpython")) &&
           text_matches_any(name, WORDS("libpython3.*", "python", "python[23]", "python[23].*",
                                        "platform-python*"));
}

static bool has_interpreters_name(const struct module *module)
{
    return is_interpreters_name(basename(module->info.path));
}

struct heap_hint python_hint_heap(const struct snapshot *snapshot)
{
    return (struct heap_hint){.is_read = runtime_maps_file(snapshot, is_interpreters_name)};
}

/* A program that has the interpreter linked in also has code of its own. */
static bool is_interpreters_code(const struct python *python, const struct module *module,
                                 const struct inquest_names *names)
{
    const char *function = names->locations[names->count - 1].function;

    if (!module || python->stage == PYTHON_ABSENT)
        return false;
    if (module == python->module && !has_interpreters_name(module))
        return function && text_matches_any(function, WORDS("Py[A-Z_]*", "_Py[A-Z_]*"));
    return has_interpreters_name(module) ||
           text_matches_any(module->info.path,
                            WORDS("*/lib-dynload/*", "*/libffi*.so*", "*/_cffi_backend.*"));
}

static bool is_standard_library(const char *file)
{
    return file && text_matches_any(file, WORDS("<frozen *", "*/lib*/python3.*/*")) &&
           !text_matches_any(file, WORDS("*/site-packages/*", "*/dist-packages/*"));
}

/* Its frames are beneath every test, and differ between its versions. */
static bool is_test_runner(const char *file)
{
    return file && text_matches_any(file, WORDS("*-packages/_pytest/*", "*-packages/pluggy/*"));
}

static void open_interpreter(struct python *python)
{
    struct module_map *map = python->runtime.unwinder->map;

    python->stage = PYTHON_UNREAD;
    if (!module_image(map, python->module)) {
        runtime_warn_unread(&python->runtime, "CPython's own binary was not found");
        return;
    }
    /* A program that refers to the variable has the only copy of it. */
    python->address = map->program ? module_export(map, map->program, "_PyRuntime") : 0;
    if (!python->address)
        python->address = module_export(map, python->module, "_PyRuntime");
    if (!module_export(map, python->module, "Py_Initialize")) {
        python->stage = PYTHON_ABSENT;
    } else if (!python->address) {
        runtime_warn_unread(&python->runtime, "CPython before 3.8 is not supported");
    } else if (python_layout_read(&python->runtime, python->module, python->address,
                                  &python->layout)) {
        python->stage = PYTHON_OPEN;
        python->evaluator = module_export(map, python->module, "_PyEval_EvalFrameDefault");
        python_list_threads(python);
    }
}

static void add_frames(struct python *python, struct frame_model *model,
                       struct inquest_named_frame named, const struct evaluation_call *call)
{
    struct inquest_location location;
    uint64_t frame = call->frame;

    model->threads[named.thread].holds_gil |= call->holds_gil;
    for (size_t i = 0; i < call->frame_count;
         i++, frame = python_word(python, frame, FRAME_CALLER)) {
        if (!python->frames_left) {
            warnings_add(&model->unwinder->map->snapshot->warnings, "runtime-frames-cut",
                         "only the innermost %d Python frames of a thread are shown",
                         MAX_FRAMES_IN_THREAD);
            return;
        }
        python->frames_left--;
        if (python_locate_frame(python, frame, &location)) {
            named.is_internal = is_standard_library(location.file) || is_test_runner(location.file);
            frame_model_add_runtime_frame(model, named, location);
        }
    }
}

/* The part of the stack that a machine frame has. Past the last of a walk that broke off, it is
 * all the rest. */
static struct segment stack_range(const struct snapshot *snapshot,
                                  const struct inquest_stack *stack, size_t index)
{
    uint64_t sp = stack->frames[MIN(index, stack->count - 1)].sp;
    const struct segment *segment = snapshot_stack_segment(snapshot, sp);

    if (!segment)
        return (struct segment){0};
    if (index == stack->count)
        return (struct segment){sp, segment->end};
    uint64_t end = stack_run_length(stack, index) > 1 ? stack->frames[index + 1].sp : 0;
    return (struct segment){sp, end <= segment->end ? end : 0};
}

static void add_calls(struct python *python, struct frame_model *model, unsigned thread,
                      size_t index)
{
    const struct inquest_stack *stack = model->threads[thread].stack;
    struct segment range = stack_range(model->unwinder->map->snapshot, stack, index);
    const struct evaluation_call *calls = python->calls.items;
    struct inquest_named_frame named = {.thread = thread,
                                        .machine = &stack->frames[MIN(index, stack->count - 1)],
                                        .runtime = "python",
                                        .is_order_inferred = python->is_order_inferred};

    for (size_t i = COUNT_LEADING(python->calls.count, at, calls[at].anchor < range.start);
         i < python->calls.count && calls[i].anchor < range.end; i++)
        add_frames(python, model, named, &calls[i]);
}

static bool name_frame(struct runtime *runtime, struct frame_model *model, unsigned thread,
                       size_t index, struct inquest_names *names)
{
    struct python *python = (struct python *)runtime;
    const struct inquest_stack *stack = model->threads[thread].stack;

    if (python->stage == PYTHON_UNOPENED)
        open_interpreter(python);
    if (python->stage == PYTHON_OPEN && !index) {
        python->frames_left = MAX_FRAMES_IN_THREAD;
        if (python->layout.minor <= 9)
            python_list_calls_on(python, thread, stack);
    }
    add_calls(python, model, thread, index);
    return is_interpreters_code(
        python, module_map_find(model->unwinder->map, stack->frames[index].lookup_address), names);
}

static void finish_thread(struct runtime *runtime, struct frame_model *model, unsigned thread)
{
    const struct inquest_stack *stack = model->threads[thread].stack;

    if (stack->end != INQUEST_STEP_OUTERMOST)
        add_calls((struct python *)runtime, model, thread, stack->count);
}

static void python_deinit(void *object)
{
    struct python *python = object;

    free(python->calls.items);
    table_deinit(&python->threads);
    table_deinit(&python->codes);
}

static struct module *find_interpreter(struct module_map *map)
{
    struct module *found = NULL;

    /* With a libpython, the program of that name only starts it. */
    ARRAY_FOR_EACH (module, &map->modules)
        if (!(*module)->original && has_interpreters_name(*module) && (!found || found->is_program))
            found = *module;
    if (found || !map->program)
        return found;
    const struct image *image = module_image(map, map->program);
    return image && image->binary && elf_file_section(image->binary, ".PyRuntime") ? map->program
                                                                                   : NULL;
}

struct runtime *python_find(struct unwinder *unwinder)
{
    struct module *module = find_interpreter(unwinder->map);
    struct python *python = module ? ARENA_NEW(&unwinder->arena, struct python) : NULL;

    if (!python || !arena_defer(&unwinder->arena, python_deinit, python))
        return NULL;
    python->runtime = (struct runtime){.unwinder = unwinder,
                                       .name_frame = name_frame,
                                       .finish_thread = finish_thread,
                                       .explain = python_explain_fatal_error};
    python->module = module;
    return &python->runtime;
}
