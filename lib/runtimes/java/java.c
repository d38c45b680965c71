/* Finds a HotSpot VM, and gives the Java frames that each of its machine frames holds. */
#include "lib/base/known_code.h"
#include "lib/base/path.h"
#include "lib/frames/state.h"
#include "lib/runtimes/java/unwind.h"
#include "lib/runtimes/java/vm_error.h"

/* HotSpot's compilers go 15 deep, and further only for method handles. */
enum { MAX_INLINED = 256 };

static void add_frame(struct hotspot *vm, struct frame_model *model,
                      struct inquest_named_frame frame, struct java_scope scope)
{
    frame.runtime = "java";
    frame.is_internal = scope.method->is_internal;
    frame_model_add_runtime_frame(
        model, frame,
        (struct inquest_location){scope.method->name, scope.method->file,
                                  java_method_line(vm, scope.method, scope.bytecode_index),
                                  .inlined = scope.caller});
}

static void add_interpreted_frame(struct hotspot *vm, struct frame_model *model,
                                  struct inquest_named_frame frame)
{
    const struct inquest_cursor *cursor = frame_state_cursor(model, &frame);
    struct interpreted_frame found = {0};

    if (cursor)
        found = hotspot_interpreted_frame(vm, cursor->frame);
    if (!found.method)
        return;
    frame.is_inferred = found.is_inferred;
    add_frame(vm, model, frame,
              (struct java_scope){found.method,
                                  (uint32_t)(found.bytecode_pointer - found.method->bytecode)});
}

/* Returns how many scopes a record has, or 0 unless they lead to the method that was compiled. */
static size_t read_scopes(struct hotspot *vm, const struct code_blob *blob, uint32_t next,
                          struct java_scope scopes[MAX_INLINED])
{
    size_t count = 0;

    for (; next; next = scopes[count++].caller)
        if (count == MAX_INLINED || !(scopes[count] = code_blob_scope(vm, blob, next)).method)
            return 0;
    return count && scopes[count - 1].method == blob->method ? count : 0;
}

static void add_compiled_frames(struct hotspot *vm, struct frame_model *model,
                                struct inquest_named_frame frame, const struct code_blob *blob)
{
    struct pc_record record = code_blob_record(vm, blob, frame.machine->pc);
    struct java_scope scopes[MAX_INLINED];
    bool is_entering = frame.machine->pc < blob->frame_complete && !record.is_exact;
    size_t count = is_entering ? 0 : read_scopes(vm, blob, record.scope, scopes);

    /* A native method's wrapper needs no records, since nothing is inlined into it. */
    frame.is_inferred = !(count && record.is_exact) && blob->method->bytecode_size;
    if (!count)
        add_frame(vm, model, frame,
                  (struct java_scope){blob->method, is_entering ? 0 : UINT32_MAX});
    for (size_t i = 0; i < count; i++)
        add_frame(vm, model, frame, scopes[i]);
}

/* A virtual thread that resumes gets back only its innermost frames. They return to a stub that
 * made no call, and that would fetch more. */
static bool awaits_parked_frames(struct hotspot *vm, const struct code_blob *blob,
                                 const struct inquest_frame *frame)
{
    const char *name = blob->location.function;

    return name && strstr(name, "continuation") && frame->lookup_address != frame->pc &&
           !site_at(vm->runtime.unwinder, frame->pc, false)->call;
}

static const char *file_name(const struct module *module)
{
    return module->info.path ? module->info.path + folder_length(module->info.path) : "";
}

/* The VM is in a folder such as lib/server, and the JDK's other libraries are in lib. */
static bool is_jdk_library(const struct hotspot *vm, const struct module *module)
{
    static const char *const names[] = {"libjava.so",   "libjli.so",         "libjimage.so",
                                        "libnet.so",    "libnio.so",         "libzip.so",
                                        "libverify.so", "libmanagement*.so", NULL};
    const char *path = vm->library->info.path;
    const char *slash = memrchr(path, '/', (size_t)(folder_length(path) ?: 1) - 1);

    return module == vm->library ||
           (module && slash && text_matches_any(file_name(module), names) &&
            strncmp(module->info.path, path, (size_t)(slash + 1 - path)) == 0);
}

static bool name_frame(struct runtime *runtime, struct frame_model *model, unsigned thread,
                       size_t index, struct inquest_names *names)
{
    struct hotspot *vm = (struct hotspot *)runtime;
    const struct inquest_frame *machine = &model->threads[thread].stack->frames[index];
    const struct code_blob *blob = code_blob_at(vm, machine->pc);
    struct inquest_named_frame frame = {.thread = thread, .machine = machine};

    if (!blob)
        return is_jdk_library(vm, module_map_find(vm->map, machine->lookup_address));
    if (is_in_interpreter(vm, machine->pc))
        add_interpreted_frame(vm, model, frame);
    else if (blob->method)
        add_compiled_frames(vm, model, frame, blob);
    else if (awaits_parked_frames(vm, blob, machine))
        warnings_add(&vm->map->snapshot->warnings, "runtime-frames-cut",
                     "thread %d runs a virtual thread whose outer frames are in the Java heap, and "
                     "are not shown",
                     (int)vm->map->snapshot->notes.threads[thread].tid);
    *names = (struct inquest_names){&blob->location, 1};
    return true;
}

static void release_tables(void *object)
{
    struct hotspot *vm = object;

    table_deinit(&vm->blobs);
    table_deinit(&vm->methods);
    table_deinit(&vm->anchors);
}

static bool is_vm_library(const char *name)
{
    return strcmp(name, "libjvm.so") == 0;
}

/* The Java heap is never read. Unless it is huge, the VM puts it where short pointers can reach. */
struct heap_hint java_hint_heap(const struct snapshot *snapshot)
{
    return (struct heap_hint){runtime_maps_file(snapshot, is_vm_library),
                              .unread_below = 32ull << 30};
}

struct runtime *java_find(struct unwinder *unwinder)
{
    struct module *library = NULL;

    ARRAY_FOR_EACH (module, &unwinder->map->modules)
        if (!library && is_vm_library(file_name(*module)))
            library = *module;
    struct hotspot *vm = library ? ARENA_NEW(&unwinder->arena, struct hotspot) : NULL;
    if (!vm || !arena_defer(&unwinder->arena, release_tables, vm))
        return NULL;
    *vm = (struct hotspot){
        {.unwinder = unwinder, .name_frame = name_frame}, unwinder->map, &unwinder->arena, library};
    if (hotspot_read_layout(vm)) {
        code_cache_open(vm);
        vm->runtime.step = hotspot_step;
        vm->runtime.explain = explain_vm_error;
    }
    return &vm->runtime;
}
