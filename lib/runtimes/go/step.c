/* From a frame of Go code to its caller. The pc tables give each frame's size. A few functions of
 * the runtime move between a goroutine's stack and its thread's own, the system stack. */
#include "lib/runtimes/go/go.h"

#include "lib/unwind/step.h"

enum role {
    NOT_GO,
    ORDINARY,
    INJECTED,      /* a signal handler made the interrupted code seem to call it */
    PLANTED,       /* the runtime makes it seem to be the caller */
    CALLED_FROM_C, /* or by the kernel */
    RUNS_ON_SYSTEM_STACK,
    GROWS_STACK,
    CALLS_C,
    CALLS_BACK,
    LEAVES_GOROUTINE, /* for good: the thread goes on to look for another */
};

static const struct {
    const char *name;
    enum role role;
} roles[] = {
    {"runtime.sigpanic", INJECTED},
    {"runtime.asyncPreempt", INJECTED},
    {"runtime.debugCallV2", INJECTED},
    {"runtime.goexit", PLANTED},
    {"runtime.systemstack_switch", PLANTED},
    {"runtime.sigtramp", CALLED_FROM_C},
    {"sigtramp", CALLED_FROM_C},
    {"crosscall2", CALLED_FROM_C},
    {"runtime.systemstack", RUNS_ON_SYSTEM_STACK},
    {"runtime.morestack", GROWS_STACK},
    {"runtime.asmcgocall", CALLS_C},
    {"runtime.cgocallback", CALLS_BACK},
    {"runtime.mcall", LEAVES_GOROUTINE},
};

/* What Go's conventions add to the architecture's. */
static const struct convention {
    const struct arch *arch;
    uint8_t injected_size; /* how far a handler moves the stack pointer to save the link register */
    bool has_frame_pointer; /* which points at the caller's, just below the return address */
    uint8_t c_link_offset;  /* if C saves the link register in the caller's frame, where */
    /* runtime.systemstack keeps its frame even if the thread is on that stack already. */
    bool stays_when_switched;
} conventions[] = {
    {&arch_x86_64, 0, true},
    {&arch_aarch64, 16, true},
    {&arch_i386, 0},
    {&arch_arm, 4},
    {&arch_loongarch64, 8},
    {&arch_ppc64le, 32, .c_link_offset = 16, .stays_when_switched = true},
    {&arch_riscv64, 8},
    {&arch_s390x, 8},
    {NULL},
};

/* How far below where a system stack was last in use a frame can be that has moved to it: one that
 * calls C, and one that calls Go. */
enum { SWITCH_SIZE = 256, SMALLEST_FRAME = 32 };

struct go_site {
    enum role role;
    uint64_t frame_size;
    bool is_entry, is_outermost, writes_sp;
};

static const struct convention *convention_of(const struct go *go)
{
    const struct convention *convention = conventions;

    while (convention->arch && convention->arch != go->runtime.unwinder->arch)
        convention++;
    return convention;
}

/* As the prologue leaves it. On some architectures the tables go on to count the room that is taken
 * for C, though that is on the other stack. */
static uint64_t first_frame_size(const struct go_module *tables, uint64_t entry)
{
    struct go_function function = {0};

    for (uint64_t offset = 0; offset < SWITCH_SIZE && !function.frame_size; offset++)
        if (!go_function_at(tables, entry + offset, &function))
            return 0;
    return function.frame_size;
}

static struct go_site go_site_at(struct go *go, uint64_t address)
{
    struct unwinder *unwinder = go->runtime.unwinder;
    struct go_site *known = table_get(&go->sites, address), site = {NOT_GO};
    struct go_function function;

    if (known)
        return *known;
    struct module *module = module_map_find(unwinder->map, address);
    struct image *image = module ? module_image(unwinder->map, module) : NULL;
    if (image && go_function_at(image_go_tables(image), address - module->bias, &function)) {
        site = (struct go_site){ORDINARY, function.frame_size,
                                function.entry == address - module->bias, function.is_outermost,
                                function.writes_sp};
        for (size_t i = 0; i < LENGTH(roles); i++)
            if (strcmp(function.name, roles[i].name) == 0)
                site.role = roles[i].role;
        if (site.role == CALLS_C && site.frame_size)
            site.frame_size = first_frame_size(image_go_tables(image), function.entry);
    }
    if ((known = arena_copy(&unwinder->arena, &site, sizeof site)))
        table_put(&go->sites, address, known);
    return site;
}

static struct go_site site_of(struct go *go, const struct frame *frame)
{
    return go_site_at(go, frame_lookup_address(go->runtime.unwinder, frame));
}

static void set_register(struct frame *frame, unsigned number, uint64_t value)
{
    if (number == REGISTER_NONE)
        return;
    frame->values[number] = value;
    frame->known |= REGISTER_BIT(number);
    frame->usable |= REGISTER_BIT(number);
}

/* Go's calls preserve no registers. */
static void set_frame(struct go *go, uint64_t pc, uint64_t sp, bool is_planted, struct frame *frame)
{
    struct unwinder *unwinder = go->runtime.unwinder;

    frame->known = frame->usable = 0;
    frame->trust = INQUEST_TRUST_CFI;
    frame->sp_estimated = frame->after_guess = false;
    set_register(frame, unwinder->arch->sp, sp);
    is_planted |= go_site_at(go, pc).role == PLANTED;
    frame_set_pc(unwinder, frame, pc, is_planted);
    frame->planted = is_planted;
}

void go_resume(struct go *go, uint64_t pc, uint64_t sp, uint64_t link, struct frame *frame)
{
    /* A goroutine that has yet to run is at its function's first instruction. */
    set_frame(go, pc, sp, go_site_at(go, pc).is_entry, frame);
    if (link)
        set_register(frame, go->runtime.unwinder->arch->link, link);
}

static bool read_word(struct go *go, uint64_t address, uint64_t *word)
{
    return address_space_word(go->runtime.unwinder->space, address, word);
}

static bool is_return_site(const struct frame *frame)
{
    return frame->site->call || frame->signal || frame->planted ||
           (frame->site->executable && !frame->site->readable);
}

/* Steps as if the frame's stack pointer were `sp`. */
static enum inquest_step step_by_size(struct go *go, const struct frame *frame,
                                      const struct go_site *site, uint64_t sp, struct frame *caller)
{
    const struct unwinder *unwinder = go->runtime.unwinder;
    const struct arch *arch = unwinder->arch;
    bool has_link = arch->link != REGISTER_NONE, is_injected = site->role == INJECTED;
    uint64_t slot = has_link ? sp : sp + site->frame_size, pc, link = 0, frame_pointer;
    uint64_t caller_sp = sp + site->frame_size + (has_link ? 0 : go->word_size);

    if (site->role == CALLED_FROM_C && convention_of(go)->c_link_offset)
        slot = caller_sp + convention_of(go)->c_link_offset;
    if (has_link && !site->frame_size) {
        if (!(frame->known & REGISTER_BIT(arch->link)))
            return INQUEST_STEP_BAD_FRAME;
        pc = frame->values[arch->link];
    } else if (!read_word(go, slot, &pc)) {
        return unreadable_stack(unwinder, slot);
    }
    if (is_injected && has_link && read_word(go, caller_sp, &link))
        caller_sp += convention_of(go)->injected_size;
    set_frame(go, pc, caller_sp, is_injected, caller);
    if (link)
        set_register(caller, arch->link, link);
    /* Only C has a use for it. */
    if (is_injected && site->frame_size && convention_of(go)->has_frame_pointer &&
        read_word(go, slot - go->word_size, &frame_pointer))
        set_register(caller, arch->fp, frame_pointer);
    caller->other_stack_sp = frame->other_stack_sp;
    return is_return_site(caller) ? INQUEST_STEP_FRAME : INQUEST_STEP_BAD_FRAME;
}

static bool step_to_go(struct go *go, const struct frame *frame, const struct go_site *site,
                       uint64_t sp, struct frame *caller)
{
    return step_by_size(go, frame, site, sp, caller) > 0 && site_of(go, caller).role != NOT_GO;
}

/* It is saved just below the return address, wherever in the frame that is. */
static void recover_frame_pointer(struct go *go, uint64_t sp, struct frame *caller)
{
    const struct arch *arch = go->runtime.unwinder->arch;
    uint64_t top = frame_sp(go->runtime.unwinder, caller), word;

    if (!convention_of(go)->has_frame_pointer || caller->known & REGISTER_BIT(arch->fp))
        return;
    for (uint64_t at = top - go->word_size; at > sp && top - at < SWITCH_SIZE; at -= go->word_size)
        if (read_word(go, at, &word) && word == caller->pc &&
            read_word(go, at - go->word_size, &word)) {
            set_register(caller, arch->fp, word);
            return;
        }
}

/* C needs the registers that these functions save, which only their code shows. On some
 * architectures they also make their frames by hand, unseen by the tables. */
static enum inquest_step step_to_c(struct go *go, const struct frame *frame,
                                   const struct go_site *site, struct frame *caller)
{
    struct unwinder *unwinder = go->runtime.unwinder;
    struct frame analysed = {0};

    *caller = analysed;
    enum inquest_step result = step_by_size(go, frame, site, frame_sp(unwinder, frame), caller);
    /* An emulator's trampoline may be known only by the signal frame. */
    if (result == INQUEST_STEP_BAD_FRAME && caller->site &&
        (caller->signal = frame_signal_layout(unwinder, caller)))
        return INQUEST_STEP_FRAME;
    if ((result > 0 && caller->signal) || step_by_code_analysis(unwinder, frame, &analysed) <= 0 ||
        !is_return_site(&analysed))
        return result;
    if (result > 0 && analysed.pc == caller->pc)
        analysed.trust = INQUEST_TRUST_CFI;
    *caller = analysed;
    recover_frame_pointer(go, frame_sp(unwinder, frame), caller);
    return INQUEST_STEP_FRAME;
}

/* The goroutine whose thread has just moved to its system stack, at `sp`. */
static const struct go_bound *bound_by_switch(struct go *go, uint64_t sp)
{
    ARRAY_FOR_EACH (bound, &go->bound)
        if (go_saved(go, bound->system_g, SAVED_SP) - sp <= SMALLEST_FRAME &&
            go_field(go, bound->g, G_M))
            return bound;
    return NULL;
}

static enum inquest_step step_from_system_stack(struct go *go, const struct frame *frame,
                                                const struct go_site *site, struct frame *caller)
{
    uint64_t sp = frame_sp(go->runtime.unwinder, frame);
    const struct go_bound *bound = bound_by_switch(go, sp);

    /* Instead of growing a stack, the thread may have left that goroutine for the scheduler. */
    if (!bound && site->role == GROWS_STACK && !frame->interrupted)
        return go->all_gs ? INQUEST_STEP_OUTERMOST : INQUEST_STEP_MEMORY_MISSING;
    if (!bound && !frame->interrupted && !(go->all_gs && convention_of(go)->stays_when_switched))
        return go->all_gs ? INQUEST_STEP_BAD_FRAME : INQUEST_STEP_MEMORY_MISSING;
    if (!bound)
        return step_by_size(go, frame, site, sp, caller);
    sp = go_saved(go, bound->g, SAVED_SP);
    if (!go_range_holds(bound->stack, sp))
        return INQUEST_STEP_BAD_FRAME;
    if (site->role == RUNS_ON_SYSTEM_STACK)
        return step_by_size(go, frame, site, sp, caller);
    go_resume(go, go_saved(go, bound->g, SAVED_PC), sp, go_saved(go, bound->g, SAVED_LINK), caller);
    return is_return_site(caller) ? INQUEST_STEP_FRAME : INQUEST_STEP_BAD_FRAME;
}

/* Side by side in its frame are the goroutine, and how deep in its stack the call was made. If the
 * thread was on its system stack already, they are 0 and the old stack pointer. */
static enum inquest_step step_from_c_call(struct go *go, const struct frame *frame,
                                          const struct go_site *site, struct frame *caller)
{
    uint64_t sp = frame_sp(go->runtime.unwinder, frame), word = go->word_size, pair[2];

    for (uint64_t at = sp;
         at < sp + SWITCH_SIZE && read_word(go, at, &pair[0]) && read_word(go, at + word, &pair[1]);
         at += word)
        for (int side = 0; side < 2; side++) {
            uint64_t g = pair[side], place = pair[!side];
            if (!g && place - at < SWITCH_SIZE && step_to_go(go, frame, site, place, caller))
                return INQUEST_STEP_FRAME;
            ARRAY_FOR_EACH (bound, &go->bound)
                if (bound->g == g && go_range_holds(bound->stack, bound->stack.end - place) &&
                    step_to_go(go, frame, site, bound->stack.end - place, caller)) {
                    caller->other_stack_sp = sp;
                    return INQUEST_STEP_FRAME;
                }
        }
    return go->all_gs ? INQUEST_STEP_BAD_FRAME : INQUEST_STEP_MEMORY_MISSING;
}

/* The function has a frame on each stack. The one on the goroutine's leads straight to the Go code
 * that called C. The other leads there through C; any later call of C lies just below it. */
static enum inquest_step step_from_callback(struct go *go, const struct frame *frame,
                                            const struct go_site *site,
                                            const struct go_bound *bound, struct frame *caller)
{
    enum inquest_step result =
        step_by_size(go, frame, site, frame_sp(go->runtime.unwinder, frame), caller);
    uint64_t first = frame->other_stack_sp ?: go_saved(go, bound->system_g, SAVED_SP),
             last = first + (frame->other_stack_sp ? SWITCH_SIZE : 0);
    struct frame in_c = {0};

    /* A panic gives up the frames of C, unless C started the thread. */
    if (result > 0 && !site_of(go, caller).is_outermost && go_field(go, bound->g, G_PANIC))
        return result;
    for (uint64_t sp = first; sp <= last; sp += go->word_size)
        if (step_by_size(go, frame, site, sp, &in_c) > 0 &&
            site_of(go, &in_c).role == CALLED_FROM_C) {
            *caller = in_c;
            return INQUEST_STEP_FRAME;
        }
    return result;
}

/* These align the stack, or move to the system's, to call the vDSO or the C library. */
static enum inquest_step step_past_written_sp(struct go *go, const struct frame *frame,
                                              const struct go_site *site, struct frame *caller)
{
    struct unwinder *unwinder = go->runtime.unwinder;
    const struct arch *arch = unwinder->arch;

    if (site->frame_size && convention_of(go)->has_frame_pointer &&
        frame->known & REGISTER_BIT(arch->fp) && !frame->interrupted) {
        uint64_t slot = frame->values[arch->fp] + go->word_size;
        if (step_to_go(go, frame, site, slot - (arch->link == REGISTER_NONE ? site->frame_size : 0),
                       caller))
            return INQUEST_STEP_FRAME;
    }
    return step_by_code_analysis(unwinder, frame, caller) > 0 && is_return_site(caller) &&
                   site_of(go, caller).role != NOT_GO
               ? INQUEST_STEP_FRAME
               : INQUEST_STEP_BAD_FRAME;
}

enum inquest_step go_step(struct runtime *runtime, const struct frame *frame, struct frame *caller)
{
    struct go *go = (struct go *)runtime;
    struct go_site site = site_of(go, frame);
    uint64_t sp = frame_sp(runtime->unwinder, frame);

    if (site.role == NOT_GO || !frame->site->executable ||
        (frame->sp_estimated && site.role != CALLS_C))
        return INQUEST_STEP_NO_UNWIND_INFO;
    if (site.role == CALLED_FROM_C)
        return step_to_c(go, frame, &site, caller);
    if (site.is_outermost)
        return INQUEST_STEP_OUTERMOST;
    if (!site.writes_sp || site.role == INJECTED)
        return step_by_size(go, frame, &site, sp, caller);

    const struct go_bound *bound = go_bound_at(go, sp);
    if (bound && site.role == CALLS_BACK && !frame->interrupted)
        return step_from_callback(go, frame, &site, bound, caller);
    if (site.role == CALLS_BACK || (bound && site.role != ORDINARY))
        return step_by_size(go, frame, &site, sp, caller);
    switch (site.role) {
    case RUNS_ON_SYSTEM_STACK:
    case GROWS_STACK:
        return step_from_system_stack(go, frame, &site, caller);
    case CALLS_C:
        return step_from_c_call(go, frame, &site, caller);
    case LEAVES_GOROUTINE:
        return INQUEST_STEP_OUTERMOST;
    default:
        return step_past_written_sp(go, frame, &site, caller);
    }
}
