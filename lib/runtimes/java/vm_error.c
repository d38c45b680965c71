#include "lib/runtimes/java/vm_error.h"

#include "lib/base/known_code.h"
#include "lib/base/text.h"
#include "lib/triage/calls/call_arguments.h"

#include <inttypes.h>

/* An error's id is one of these, or else the number of a signal. */
static const uint32_t INTERNAL_ERROR = 0xe0000000, LAST_NATIVE_MEMORY_ERROR = 0xe0000003,
                      JAVA_HEAP_ERROR = 0xe0000004;

/* The members of HotSpot's class VMError. */
enum member { ID, MESSAGE, DETAIL, SOURCE_FILE, SOURCE_LINE, REQUESTED_SIZE, MEMBER_COUNT };

static const char *const member_symbols[MEMBER_COUNT] = {
    "_ZN7VMError3_idE",       "_ZN7VMError8_messageE", "_ZN7VMError11_detail_msgE",
    "_ZN7VMError9_filenameE", "_ZN7VMError7_linenoE",  "_ZN7VMError5_sizeE"};

/* The members are static. These are the places that gcc gives them, from the one that HotSpot's
 * tables list, for a library that has been stripped. */
static const int16_t static_places[][MEMBER_COUNT] = {
    {0x410, 0x408, 0x08, -0x28, -0x30, -0x38},        /* x86-64 */
    {0x418, 0x410, 0x10, -0x20, -0x28, -0x30},        /* x86-64, Java 11 */
    {-0xc30, -0xc10, -0xc00, -0xc20, -0xc18, -0x7e8}, /* aarch64, Java 17 and 21 */
    {-0x438, -0x418, -0x408, -0x428, -0x420, 0x10},   /* aarch64, Java 25 */
};

/* In Java 8 they are in an object on the stack, and the detail is a pointer. */
static const int16_t object_places[MEMBER_COUNT] = {0, 8, 16, 56, 64, 88};

struct vm_error {
    uint32_t id, line;
    const char *message, *detail, *file;
    uint64_t requested_size;
};

static bool read_error(struct triage *triage, const uint64_t places[MEMBER_COUNT], bool is_on_stack,
                       struct vm_error *error)
{
    static const char *const sources[] = {"*.cpp", "*.hpp", "*.ad", "*.h", NULL};
    enum { MAX_TEXT = 1024 };
    uint32_t id = (uint32_t)triage_number(triage, places[ID], 4);

    if (id < INTERNAL_ERROR || id > JAVA_HEAP_ERROR)
        return false;
    *error = (struct vm_error){
        id,
        (uint32_t)triage_number(triage, places[SOURCE_LINE], 4),
        triage_text(triage, triage_word(triage, places[MESSAGE]), MAX_TEXT),
        triage_text(triage, is_on_stack ? triage_word(triage, places[DETAIL]) : places[DETAIL],
                    MAX_TEXT),
        triage_text(triage, triage_word(triage, places[SOURCE_FILE]), MAX_TEXT),
        triage_word(triage, places[REQUESTED_SIZE]),
    };
    return error->file && text_matches_any(error->file, sources) &&
           (error->message || error->detail);
}

static bool read_error_around(struct triage *triage, uint64_t base,
                              const int16_t offsets[MEMBER_COUNT], bool is_on_stack,
                              struct vm_error *error)
{
    uint64_t places[MEMBER_COUNT];

    for (size_t i = 0; i < MEMBER_COUNT; i++)
        places[i] = base + (uint64_t)offsets[i];
    return read_error(triage, places, is_on_stack, error);
}

static bool find_error_on_stack(struct triage *triage, struct vm_error *error)
{
    enum { DEPTH = 12 };
    struct stack_window window = triage_window(triage, DEPTH);

    for (uint64_t at = triage->frames->sp; at >= window.start && at < window.end; at += WORD)
        if (read_error_around(triage, at, object_places, true, error))
            return true;
    return false;
}

static bool find_error(struct hotspot *vm, struct triage *triage, struct vm_error *error)
{
    uint64_t places[MEMBER_COUNT];

    if (!hotspot_has(vm, VM_ERROR_THREAD))
        return find_error_on_stack(triage, error);
    for (size_t i = 0; i < LENGTH(static_places); i++)
        if (read_error_around(triage, vm->layout[VM_ERROR_THREAD], static_places[i], false, error))
            return true;
    /* Each search of the symbols takes time, and most crashes are faults. */
    if (triage->signal.number != LINUX_SIGABRT)
        return false;
    for (size_t i = 0; i < MEMBER_COUNT; i++)
        places[i] = module_variable(vm->map, vm->library, member_symbols[i]);
    return read_error(triage, places, false, error);
}

/* Every error ends in the same functions. In one of the VM's own threads, their callers are all
 * that tells two bugs apart. */
static size_t count_reporting_frames(const struct hotspot *vm, const struct thread_frames *thread)
{
    enum { DEPTH = 24 };
    size_t count = 0;

    for (size_t i = 0; i < thread->count && i < DEPTH; i++)
        if (thread->named[i].module == &vm->library->info &&
            function_is_among(thread->named[i].location->function,
                              WORDS("report_vm_*", "report_fatal(*", "report_should_not_*",
                                    "report_java_out_of_memory(*", "VMError::report_and_die")))
            count = i + 1;
    return count;
}

/* JNI's FatalError(env, message) prints and aborts, and keeps no record. */
static bool explain_jni_fatal_error(const struct hotspot *vm, struct triage *triage)
{
    enum { DEPTH = 8 };

    for (size_t i = 0; i < DEPTH && triage->signal.number == LINUX_SIGABRT; i++) {
        const struct inquest_named_frame *frame = triage_named_frame(triage, i);
        if (!frame || frame->module != &vm->library->info ||
            !function_is_among(frame->location->function, WORDS("jni_FatalError")))
            continue;
        struct call_arguments arguments = call_arguments_read(triage, i);
        uint64_t message;
        if (call_argument(&arguments, 1, &message))
            triage->verdict->message = triage_text(triage, message, MAX_MESSAGE_SIZE);
        return triage_conclude(triage, "abort", "Native code reported a fatal error to Java.");
    }
    return false;
}

bool explain_vm_error(struct runtime *runtime, struct triage *triage)
{
    static const char exhausted[] = "OutOfMemory encountered: ";
    struct hotspot *vm = (struct hotspot *)runtime;
    struct inquest_verdict *verdict = triage->verdict;
    struct vm_error error;

    if (!find_error(vm, triage, &error))
        return explain_jni_fatal_error(vm, triage);
    verdict->dying_frames = count_reporting_frames(vm, triage->crashed);
    verdict->message = error.message && error.detail
                           ? arena_format(triage->arena, "%s: %s", error.message, error.detail)
                           : error.message ?: error.detail;
    if (error.detail && text_starts_with(error.detail, exhausted)) {
        verdict->message = error.detail;
        return triage_conclude(triage, "out-of-memory",
                               "The Java VM ran out of memory, and was set to crash if it did.");
    }
    verdict->location = arena_format(triage->arena, "%s:%" PRIu32, error.file, error.line);
    if (error.id != INTERNAL_ERROR && error.id <= LAST_NATIVE_MEMORY_ERROR)
        return triage_conclude(triage, "out-of-memory",
                               "The Java VM could not get %" PRIu64 " bytes from the system.",
                               error.requested_size);
    /* A check's message has its condition, and its detail may have values. */
    if (error.message && strstr(error.message, ") failed")) {
        verdict->detail = error.message;
        return triage_conclude(triage, "assertion", "One of the Java VM's own checks failed.");
    }
    return triage_conclude(triage, "abort", "The Java VM reported a fatal error.");
}
