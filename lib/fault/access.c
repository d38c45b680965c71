/* Which of an instruction's accesses faulted, from the registers alone. The kernel's address, where
 * there is one, must agree. */
#include "lib/fault/inquiry.h"
#include "lib/values/thread_local.h"

/* An open-ended access starts no further than this from where its registers point. */
enum { OPEN_REACH = 4096 };
/* Only vectors must be aligned where the kernel gives no address for that fault. */
enum { VECTOR_SIZE = 16 };

/* The subject's value, with nothing known of how the instruction was reached. */
static struct fact subject_value(struct inquiry *inquiry, uint64_t address, size_t effect_count,
                                 struct subject subject)
{
    struct history_request *request = &inquiry->request;

    if (!(request->graph = graph_of_instruction(&inquiry->tracer, address)))
        return (struct fact){0};
    request->end = request->graph->nodes.items[0];
    request->effect_count = effect_count;
    request->subject = subject;

    return history_subject_value(request, SURE);
}

static bool is_forbidden(struct inquiry *inquiry, uint64_t address, uint32_t needed)
{
    struct segment mapping;

    if (tracer_mapping(&inquiry->tracer, address, &mapping))
        return !(mapping.flags & needed);
    return !inquiry->unwinder->lacks_mappings || address < NULL_REGION;
}

/* Could this access have raised the signal? Moves the address to the first byte that faulted. */
static bool fits_signal(struct inquiry *inquiry, const struct effect *effect, unsigned size,
                        uint64_t *address)
{
    const struct inquest_signal *signal = inquiry->scene->signal;
    const struct snapshot *snapshot = inquiry->unwinder->map->snapshot;
    uint64_t start = arch_data_address(snapshot->arch, *address),
             last = start + (size ? size - 1 : 0);
    uint64_t given = arch_data_address(snapshot->arch, signal->address);
    uint32_t needed = effect->kind == EFFECT_STORE ? PF_W : PF_R | PF_W;

    if (!signal->has_address) {
        if (is_forbidden(inquiry, start, needed))
            return true;
        *address = page_floor(snapshot, last);
        return *address > start && is_forbidden(inquiry, last, needed);
    }
    /* s390x gives only the page. */
    if (given == start || given == page_floor(snapshot, start))
        return true;
    *address = signal->address;
    return size ? given - start < size : given - start + OPEN_REACH < 2 * (uint64_t)OPEN_REACH;
}

static bool is_update(const struct instruction *instruction, size_t load)
{
    const struct effect *effect = &instruction->effects[load];

    for (size_t i = load + 1; i < instruction->effect_count; i++)
        if (instruction->effects[i].kind == EFFECT_STORE &&
            instruction->effects[i].from == effect->from &&
            instruction->effects[i].amount == effect->amount)
            return true;
    return false;
}

/* With `is_misaligned`, seeks an access that is allowed but for its alignment. */
static bool find_memory_access(struct inquiry *inquiry, const struct instruction *instruction,
                               uint64_t pc, bool is_misaligned)
{
    struct inquest_fault *fault = inquiry->fault;
    unsigned word_size = arch_word_size(inquiry->unwinder->arch);

    for (size_t i = 0; i < instruction->effect_count; i++) {
        struct effect effect = instruction->effects[i];
        unsigned size = effect_size(&effect, word_size);
        if (effect.kind != EFFECT_LOAD && effect.kind != EFFECT_STORE)
            continue;
        struct fact address = subject_value(
            inquiry, pc, i, (struct subject){SUBJECT_REGISTER, effect.from, effect.amount});
        if (effect.kind == EFFECT_LOAD && is_update(instruction, i))
            effect.kind = EFFECT_STORE;
        if (address.size != word_size ||
            !(is_misaligned ? size >= VECTOR_SIZE && address.value % size
                            : fits_signal(inquiry, &effect, size, &address.value)))
            continue;
        fault->access = effect.kind == EFFECT_STORE ? "write" : "read";
        fault->size = size;
        fault->has_address = true;
        fault->address = address.value;
        /* A string instruction has moved its registers on by the time that it faults. */
        inquiry->needs_proof = !size && instruction->clobbers && address.value >= NULL_REGION;
        return true;
    }
    return false;
}

static bool set_call(struct inquiry *inquiry, uint64_t destination)
{
    *inquiry->fault = (struct inquest_fault){"call", .has_address = true, .address = destination};
    inquiry->request.subject.value =
        (struct fact){destination, (uint8_t)arch_word_size(inquiry->unwinder->arch)};
    return true;
}

static struct fact destination_of(struct inquiry *inquiry, uint64_t address)
{
    const struct instruction *jump = tracer_detail(&inquiry->tracer, address);

    return jump ? subject_value(inquiry, address, jump->effect_count,
                                (struct subject){SUBJECT_REGISTER, REGISTER_SCRATCH})
                : (struct fact){0};
}

/* With a destination that is no address at all, it is the jump itself that faults. */
static bool find_refused_call(struct inquiry *inquiry, const struct instruction *instruction,
                              uint64_t pc)
{
    if (instruction->target || (instruction->flow != FLOW_CALL && instruction->flow != FLOW_JUMP))
        return false;
    struct fact destination = destination_of(inquiry, pc);
    return destination.size == 8 && !inquiry->scene->signal->has_address &&
           is_forbidden(inquiry, destination.value, PF_X) && set_call(inquiry, destination.value);
}

static bool may_lead_to(struct inquiry *inquiry, uint64_t jump, uint64_t pc)
{
    const struct arch *arch = inquiry->unwinder->arch;
    struct fact destination = destination_of(inquiry, jump);

    /* Some processors ignore the low bits. */
    return !destination.size || (destination.value ^ pc) < arch->instruction_alignment;
}

/* The function that was called has gone on through a pointer, if just one of its jumps fits. */
static bool find_tail_call(struct inquiry *inquiry, uint64_t target, uint64_t pc)
{
    struct graph *graph = inquiry_graph(inquiry, target, target);
    const struct node *found = NULL;

    for (size_t i = 0; graph && i < graph->nodes.count; i++) {
        const struct node *node = graph->nodes.items[i];
        if (!node->leaves_indirectly || !may_lead_to(inquiry, node->address, pc))
            continue;
        if (found)
            return false;
        found = node;
    }
    return found && may_lead_to(inquiry, found->address, pc);
}

/* The pc is where there is no code, and no instruction has run since the call that led there. */
static bool find_call_to_nowhere(struct inquiry *inquiry, uint64_t pc)
{
    const struct arch *arch = inquiry->unwinder->arch;
    struct fact *registers = inquiry->request.registers, sp = registers[arch->sp];
    struct history_request call;

    if (!inquiry_request_call(inquiry, 1, &call) ||
        inquiry->scene->frames[1].trust != INQUEST_TRUST_LINK_REGISTER)
        return false;
    struct fact link = arch->link == REGISTER_NONE ? (struct fact){0} : registers[arch->link];
    registers[arch->sp] = call.registers[arch->sp];
    if (link.size)
        registers[arch->link].size = 0;
    inquiry->frame = 1;
    if (call.end->decoded->target || !may_lead_to(inquiry, call.end->address, pc)) {
        registers[arch->sp] = sp;
        inquiry->is_tail_call = true;
        if (!find_tail_call(
                inquiry,
                call.end->decoded->target ?: destination_of(inquiry, call.end->address).value, pc))
            return false;
    }
    struct fact destination = destination_of(inquiry, inquiry->request.end->address);
    return set_call(inquiry, destination.size == arch_word_size(arch) ? destination.value : pc);
}

static bool find_division_at(struct inquiry *inquiry, uint64_t address, uint64_t next)
{
    const struct instruction *instruction = tracer_detail(&inquiry->tracer, address);

    for (size_t i = 0; instruction && (!next || address + instruction->size == next) &&
                       i < instruction->effect_count;
         i++) {
        const struct effect *effect = &instruction->effects[i];
        /* Where dividing does not trap, compilers branch around a trap unless the divisor is 0. */
        bool is_check = next && instruction->when == WHEN_NONZERO &&
                        effect->to == REGISTER_TESTED && effect->other == REGISTER_NONE;
        if (effect->kind != EFFECT_DIVIDE && !is_check)
            continue;
        struct fact divisor =
            subject_value(inquiry, address, i,
                          (struct subject){SUBJECT_REGISTER, effect->from, .role = ROLE_DIVISOR});
        *inquiry->fault = (struct inquest_fault){"divide", effect->size};
        /* The lowest integer divided by -1 traps too, and then no one value is to blame. */
        if (facts_differ(divisor, (struct fact){0, (uint8_t)effect->size}))
            inquiry->request.graph = NULL;
        inquiry->request.subject.value = (struct fact){0, (uint8_t)effect->size};
        return true;
    }
    return false;
}

/* On s390x the pc is past the instruction. */
static bool find_division(struct inquiry *inquiry, uint64_t pc)
{
    const struct inquest_signal *signal = inquiry->scene->signal;
    const struct arch *arch = inquiry->unwinder->arch;

    if (signal->code_name && strcmp(signal->code_name, "FPE_INTDIV") != 0)
        return false;
    if (arch->instruction_alignment == 1)
        return find_division_at(inquiry, pc, 0);
    for (uint64_t size = 6; size; size -= 2)
        if (find_division_at(inquiry, pc - size, pc))
            return true;
    return find_division_at(inquiry, pc, 0);
}

static bool find_access(struct inquiry *inquiry, uint64_t pc)
{
    const struct inquest_signal *signal = inquiry->scene->signal;

    if (signal->number == LINUX_SIGFPE)
        return find_division(inquiry, pc);
    if (inquiry->scene->frames->not_code &&
        signal_may_be_fetch_fault(signal, inquiry->scene->frames->pc))
        return find_call_to_nowhere(inquiry, pc);

    const struct instruction *instruction = tracer_detail(&inquiry->tracer, pc);
    bool may_be_misaligned = signal->code_name && !signal->has_address;
    return instruction && instruction->flow != FLOW_RETURN &&
           (find_memory_access(inquiry, instruction, pc, false) ||
            find_refused_call(inquiry, instruction, pc) ||
            (may_be_misaligned && find_memory_access(inquiry, instruction, pc, true)));
}

bool access_find(struct inquiry *inquiry)
{
    const struct fault_scene *scene = inquiry->scene;
    struct history_request *request = &inquiry->request;
    const struct arch *arch = inquiry->unwinder->arch;
    char text[128];
    uint64_t pc;

    if (scene->signal->has_sender ||
        !IS_AMONG((unsigned)scene->signal->number, LINUX_SIGSEGV, LINUX_SIGBUS, LINUX_SIGFPE) ||
        !inquiry_read_frame(inquiry, 0, &pc, request->registers))
        return false;
    const struct instruction *instruction = tracer_detail(&inquiry->tracer, pc);
    for (size_t i = 0; instruction && i < instruction->effect_count; i++)
        if (instruction->effects[i].from == REGISTER_THREAD &&
            thread_pointer(inquiry->unwinder->map, scene->thread, &request->thread_pointer.value))
            request->thread_pointer.size = (uint8_t)arch_word_size(arch);
    if (!find_access(inquiry, pc))
        return false;
    if (arch->print &&
        arch->print(&inquiry->unwinder->code.reader, request->end->address, text, sizeof text))
        inquiry->fault->instruction = arena_string(&inquiry->unwinder->arena, text);
    return true;
}
