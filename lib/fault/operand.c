/* Which of the faulting instruction's operands was bad, and the register that holds it. */
#include "lib/fault/inquiry.h"

/* As the report's list of registers has it. */
static const char *register_name(struct inquiry *inquiry, unsigned number)
{
    const struct arch *arch = inquiry->unwinder->arch;

    for (const struct register_span *span = arch->thread_map.spans; span->count; span++) {
        unsigned offset = (span->slot + number - span->number) * arch_word_size(arch);
        for (const struct register_run *run = arch->notes->general;
             number - span->number < span->count && run->name; run++) {
            if (!run->count && offset == run->offset)
                return run->name;
            if (offset - run->offset < run->count * run->size)
                return arena_format(&inquiry->unwinder->arena, "%s%u", run->name,
                                    run->first + (offset - run->offset) / run->size);
        }
    }
    return NULL;
}

void operand_blame(struct inquiry *inquiry, const struct history *history,
                   struct inquest_fault *fault)
{
    bool is_call = strcmp(fault->access, "call") == 0, has_register = false;
    enum role role = history->request->subject.role;
    struct way way = way_start(history);

    for (; way.term; way_step_back(history, &way)) {
        if (way.role != role) {
            has_register = false;
            fault->register_name = NULL;
            fault->operand = "index";
            role = way.role;
        }
        for (unsigned number = 0; number < REGISTER_SPECIAL && !has_register; number++) {
            has_register = history_last(history)->registers[number] == way.term;
            if (!has_register)
                continue;
            fault->register_name = register_name(inquiry, number);
            fault->operand = role == ROLE_INDEX     ? "index"
                             : role == ROLE_DIVISOR ? "divisor"
                             : is_call              ? "destination"
                                                    : "base";
        }
        if (way.term->kind == TERM_LOAD && !way.term->right)
            break;
    }
}
