#include "lib/runtimes/java/partial_frame.h"

#include <sys/param.h>

enum { MAX_EPILOGUE = 10, MAX_PROLOGUE = 128 };

/* Follows the registers that make up a frame, through instructions that have yet to run. */
struct preview {
    const struct runtime *runtime;
    uint64_t values[TRACED_REGISTER_COUNT];
    uint64_t stored; /* the registers that are saved on the way */
};

static struct preview preview_from(const struct hotspot *vm, const struct frame *frame)
{
    struct preview preview = {&vm->runtime};

    memcpy(preview.values, frame->values, sizeof frame->values);
    return preview;
}

static uint64_t value_of(const struct preview *preview, unsigned number)
{
    return number < TRACED_REGISTER_COUNT ? preview->values[number] : 0;
}

static void preview_run(struct preview *preview, const struct instruction *instruction)
{
    for (const struct effect *effect = instruction->effects;
         effect < instruction->effects + instruction->effect_count; effect++) {
        uint64_t from = value_of(preview, effect->from), other = value_of(preview, effect->other),
                 sum = from + (uint64_t)effect->amount;
        if (effect->kind == EFFECT_STORE && effect->other < REGISTER_COUNT)
            preview->stored |= REGISTER_BIT(effect->other);
        else if (effect->to < TRACED_REGISTER_COUNT)
            preview->values[effect->to] = effect->kind == EFFECT_SET        ? sum
                                          : effect->kind == EFFECT_ADD      ? from + other
                                          : effect->kind == EFFECT_SUBTRACT ? from - other
                                          : effect->kind == EFFECT_LOAD
                                              ? runtime_word(preview->runtime, sum)
                                              : 0;
    }
}

/* A prologue's branches only lead around checks, so it can be read straight through. */
struct java_frame caller_from_prologue(struct hotspot *vm, const struct code_blob *blob,
                                       const struct frame *frame)
{
    struct unwinder *unwinder = vm->runtime.unwinder;
    const struct arch *arch = unwinder->arch;
    struct preview preview = preview_from(vm, frame);
    const struct instruction *instruction;
    uint64_t pc = MAX(frame->pc, blob->verified_entry);

    for (unsigned i = 0; i < MAX_PROLOGUE && pc < blob->frame_complete &&
                         (instruction = code_at(&unwinder->code, pc));
         i++, pc += instruction->size)
        if (instruction->flow == FLOW_NEXT)
            preview_run(&preview, instruction);

    uint64_t sp = preview.values[arch->sp] + blob->frame_size;
    bool has_link = arch->link != REGISTER_NONE && preview.stored & REGISTER_BIT(arch->link);
    return (struct java_frame){has_link ? frame->values[arch->link] : hotspot_slot(vm, sp, -1), sp,
                               preview.stored & REGISTER_BIT(arch->fp) ? frame->values[arch->fp]
                                                                       : hotspot_slot(vm, sp, -2)};
}

/* On x86-64, the interpreter returns by a jump through the register of its bytecode pointer. */
static bool is_return(const struct hotspot *vm, const struct instruction *instruction, uint64_t pc)
{
    return instruction->flow == FLOW_RETURN ||
           (instruction->flow == FLOW_JUMP && is_in_interpreter(vm, pc) &&
            instruction->effect_count == 1 && instruction->effects->kind == EFFECT_SET &&
            instruction->effects->from == vm->port->bytecode_register);
}

bool caller_from_epilogue(struct hotspot *vm, const struct frame *frame, struct java_frame *caller)
{
    struct unwinder *unwinder = vm->runtime.unwinder;
    struct preview preview = preview_from(vm, frame);
    const struct instruction *instruction;
    uint64_t pc = frame->pc;

    for (unsigned i = 0; i < MAX_EPILOGUE && (instruction = code_at(&unwinder->code, pc));
         i++, pc += instruction->size) {
        bool returns = is_return(vm, instruction, pc);
        if (instruction->flow != FLOW_NEXT && !returns && !instruction->otherwise)
            break;
        preview_run(&preview, instruction);
        if (preview.stored & REGISTER_BIT(unwinder->arch->fp))
            break;
        if (returns) {
            *caller = (struct java_frame){preview.values[REGISTER_SCRATCH],
                                          preview.values[unwinder->arch->sp],
                                          preview.values[unwinder->arch->fp]};
            return true;
        }
    }
    return false;
}

bool frame_pointer_is_set_ahead(struct hotspot *vm, const struct frame *frame)
{
    struct unwinder *unwinder = vm->runtime.unwinder;
    const struct instruction *instruction;
    uint64_t pc = frame->pc;

    for (unsigned i = 0; i < MAX_PROLOGUE && (instruction = code_at(&unwinder->code, pc)); i++) {
        for (size_t j = 0; j < instruction->effect_count; j++) {
            const struct effect *effect = &instruction->effects[j];
            if (effect->to == unwinder->arch->fp)
                return effect->kind == EFFECT_SET && effect->from == unwinder->arch->sp;
        }
        /* A direct jump is passed over: in a method's entry, it throws a StackOverflowError. */
        bool is_jump = instruction->flow == FLOW_JUMP && !instruction->otherwise;
        if (instruction->flow == FLOW_RETURN || instruction->flow == FLOW_STOP ||
            (is_jump && !instruction->target))
            break;
        pc += instruction->size;
    }
    return false;
}
