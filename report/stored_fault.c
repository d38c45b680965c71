#include "report/stored_fault.h"

#include "lib/base/array.h"
#include "lib/base/known_code.h"
#include "report/fault.h"
#include "report/frame.h"
#include "report/stacks.h"

#include <string.h>

/* As many as a trail goes through, and the caller of the last. */
enum { MAX_FRAMES = 14 };

struct stored_fault {
    json_object *crash, *registers;
    bool has_changed;
};

static json_object *registers_of(json_object *report)
{
    return json_get(report_first_thread(report), "registers");
}

/* Under a handler, the thread's registers are no longer those of the fault. */
static bool can_have_trail(json_object *report)
{
    static const char *const causes[] = {
        "null-dereference",      "bad-address",    "bad-jump", "misaligned-access",
        "mapped-file-truncated", "divide-by-zero", NULL};
    json_object *crash = json_get(report, "crash");

    return text_matches_any(json_get_text_or(crash, "cause", ""), causes) &&
           !json_get_number(crash, "handler_depth") && registers_of(report);
}

static bool read_register(void *context, const char *name, uint64_t *value)
{
    json_object *registers = ((struct stored_fault *)context)->registers;

    *value = json_get_address(registers, name);
    return json_get(registers, name);
}

static struct inquest_signal read_signal(json_object *crash)
{
    json_object *signal = json_get(crash, "first_fault") ?: crash;

    return (struct inquest_signal){.name = json_get_text(signal, "signal"),
                                   .code_name = json_get_text(signal, "code"),
                                   .has_address = json_get(signal, "address"),
                                   .address = json_get_address(signal, "address")};
}

/* The machine frames, as far as each is surely the caller of the one before. */
static size_t read_frames(json_object *report, struct inquest_frame frames[MAX_FRAMES])
{
    size_t count = 0;

    FOR_EACH_FRAME (frame, report_first_thread(report)) {
        if (!frame_is_machine(&frame))
            continue;
        enum inquest_trust trust = INQUEST_TRUST_CONTEXT;
        while (trust < INQUEST_TRUST_FRAME_POINTER && frame_trust_of(trust) != frame.trust)
            trust++;
        if (count == MAX_FRAMES || frame.folded || trust >= INQUEST_TRUST_FRAME_POINTER ||
            frame_has_return_address(&frame) != (count > 0))
            break;
        frames[count++] = (struct inquest_frame){.pc = frame.pc.value, .trust = trust};
    }
    return count;
}

static void take_fault(void *context, const struct inquest_fault *fault, const char *summary)
{
    struct stored_fault *stored = context;
    json_object *old = json_get(stored->crash, "fault");
    size_t old_count = json_count(json_get(old, "trail"));

    if (old && (fault->trail_count < old_count ||
                (fault->trail_count == old_count && (!fault->target || json_get(old, "target")))))
        return;
    /* Such a summary is the old one with a sentence added, which must not happen twice. */
    if (!old_count || fault->address_kind || !fault->has_address)
        json_set_text(stored->crash, "summary", summary);
    json_set_flag(json_set(stored->crash, "fault", report_build_fault(fault)), "without_memory",
                  true);
    stored->has_changed = true;
}

static void explain(json_object *report, struct inquest_session *session,
                    struct stored_fault *stored)
{
    json_object *process = json_get(report, "process"), *listed = json_get(report, "modules"),
                *old = json_get(stored->crash, "fault");
    AUTO_FREE struct inquest_module *modules = calloc(json_count(listed) + 1, sizeof *modules);
    struct inquest_frame frames[MAX_FRAMES];
    struct inquest_fault fault = {json_get_text_or(old, "access", ""),
                                  .has_address = json_get(old, "address"),
                                  .address = json_get_address(old, "address"),
                                  .address_kind = json_get_text(old, "address_kind"),
                                  .operand = json_get_text(old, "operand")};
    struct inquest_record record = {.arch = json_get_text_or(process, "arch", ""),
                                    .big_endian = json_get_flag(process, "big_endian"),
                                    .signal = read_signal(stored->crash),
                                    .modules = modules,
                                    .frames = frames,
                                    .frame_count = read_frames(report, frames),
                                    .fault = old ? &fault : NULL,
                                    .summary = json_get_text_or(stored->crash, "summary", ""),
                                    .context = stored,
                                    .read_register = read_register};

    if (!modules)
        return;
    JSON_FOR_EACH (module, listed)
        modules[record.module_count++] = (struct inquest_module){
            json_get_text_or(module, "path", ""), json_get_text(module, "build_id"),
            .start = json_get_address(module, "start"), .end = json_get_address(module, "end")};
    inquest_explain_record(session, &record, take_fault);
}

bool report_follow_fault(json_object *report, struct inquest_session *session, bool has_new_names)
{
    struct stored_fault stored = {json_get(report, "crash"), registers_of(report)};
    json_object *old = json_get(stored.crash, "fault");

    if (!can_have_trail(report) || !(has_new_names || json_get_flag(old, "without_memory")))
        return false;
    /* The mark lets a binary that comes after its debug file add the trail. */
    if (!json_get(old, "trail"))
        json_set_flag(old, "without_memory", true);
    explain(report, session, &stored);
    return stored.has_changed;
}

bool report_fault_needs_code(json_object *report, json_object *module)
{
    json_object *fault = json_get(json_get(report, "crash"), "fault");

    if (!json_get_flag(fault, "without_memory") || json_get(fault, "trail"))
        return false;
    FOR_EACH_FRAME (frame, report_first_thread(report))
        if (frame.module)
            return frame_module(&frame, report) == module;
    return false;
}
