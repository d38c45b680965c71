/* locator-survey [-s STRIDE] [-v] FILE [DEBUG_FILE]
 *
 * Asks the locator at each instruction of a real program or library, and compares its answer with
 * the CFI's. The locator sees the code and the file's own symbols, never the CFI. DEBUG_FILE gives
 * the oracle .debug_frame, and on Arm the symbols that tell Thumb, A32 and data apart.
 *
 * Two rows can differ in form and still agree: one may count from the frame pointer and the other
 * from the stack pointer, or one may take the return address from its register and the other from
 * the slot that it was just saved in. So both are evaluated, on two imaginary threads. In the
 * first, registers and memory are noise, and only equal rules agree. The second has the relations
 * that hold at that instruction, traced from the FDE's start; it counts only if the CFI unwinds it
 * correctly. */
#include "lib/dwarf/expression.h"
#include "lib/elf/symbol_source.h"
#include "lib/elf/symbol_table.h"
#include "lib/unwind/locator/locator.h"
#include "lib/unwind/tables/cfi.h"
#include "tests/support/loose_image.h"

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct tally {
    uint64_t same, declined, wrong;
};

struct survey {
    struct loose_image subject, oracle;
    const struct arch *arch;
    struct code code;
    struct range_index mapping_symbols; /* values are 'a', 't' or 'd' */
    uint64_t stride, seen;
    bool verbose;
    struct tally instructions, calls;
};

struct imaginary_thread {
    const struct arch *arch;
    const struct machine *machine; /* NULL for noise */
    uint64_t pc, cfa;
};

static uint64_t noise(const struct imaginary_thread *thread, uint64_t seed)
{
    seed = (seed + 1) * 0x9e3779b97f4a7c15;
    return ((seed ^ seed >> 29) * 0xbf58476d1ce4e5b9 >> 8 << 6) &
           word_mask(thread->arch->notes->format) >> 1;
}

static uint64_t number_for(const struct imaginary_thread *thread, unsigned base, int64_t offset)
{
    return ((base == BASE_CONSTANT ? 0 : noise(thread, base)) + (uint64_t)offset) &
           word_mask(thread->arch->notes->format);
}

static uint64_t register_value(const struct imaginary_thread *thread, unsigned number)
{
    if (number == BASE_CFA)
        return thread->cfa;
    struct value value = thread->machine && number < REGISTER_COUNT
                             ? thread->machine->registers[number]
                             : (struct value){0};
    return value.kind == VALUE_SUM ? number_for(thread, value.base, value.offset)
                                   : noise(thread, UINT16_MAX + number);
}

static bool read_register(void *context, uint64_t number, uint64_t *value)
{
    const struct imaginary_thread *thread = context;

    *value = number && number == thread->arch->pc_number
                 ? thread->pc
                 : register_value(thread, arch_register(thread->arch, number));
    return true;
}

static bool read_memory(void *context, uint64_t address, size_t size, uint64_t *value)
{
    const struct imaginary_thread *thread = context;

    (void)size;
    *value = noise(thread, ~address);
    for (size_t i = 0; thread->machine && i < thread->machine->slot_count; i++) {
        const struct slot *slot = &thread->machine->slots[i];
        if (slot->value.kind == VALUE_SUM &&
            number_for(thread, slot->base, slot->offset) == address)
            *value = number_for(thread, slot->value.base, slot->value.offset);
    }
    return true;
}

static uint64_t evaluate(struct imaginary_thread *thread, const struct rule *rule)
{
    struct byte_format format = thread->arch->notes->format;
    struct expression_context context = {thread, read_register, read_memory, .cfa = &thread->cfa,
                                         .pushed = &thread->cfa};
    uint64_t value =
        (register_value(thread, rule->base) + (uint64_t)rule->offset) & word_mask(format);

    if (rule->kind >= RULE_VALUE_EXPRESSION)
        expression_evaluate(bytes_over(rule->expression, rule->expression_size, format), &context,
                            &value);
    if (rule->kind == RULE_AT || rule->kind == RULE_AT_EXPRESSION)
        read_memory(thread, value, format.word_size, &value);
    return value;
}

struct caller {
    uint64_t pc, sp;
};

static struct caller unwind(struct imaginary_thread thread, const struct row *row)
{
    const struct rule *sp = &row->registers[thread.arch->sp];

    thread.cfa = evaluate(&thread, &row->cfa) + (uint64_t)row->cfa_addend;
    return (struct caller){evaluate(&thread, &row->return_address),
                           sp->kind > RULE_SAME ? evaluate(&thread, sp)
                                                : thread.cfa - thread.arch->cfa_above_sp};
}

static bool agree_on(struct imaginary_thread thread, const struct row *a, const struct row *b)
{
    struct caller first = unwind(thread, a), second = unwind(thread, b);
    return first.pc == second.pc && first.sp == second.sp;
}

/* The thread at this position of a function that was entered as usual. */
static bool trace_thread(struct survey *survey, struct function_bounds bounds,
                         struct position position, uint64_t block, const struct row *expected,
                         struct machine *machine)
{
    struct imaginary_thread thread = {survey->arch, machine, position.pc};
    struct row at_entry = row_at_entry(survey->arch);
    struct entry_trace trace;

    machine_init(machine, survey->arch, true);
    struct caller truth = unwind(thread, &at_entry);
    trace_from_entry(&survey->code, bounds.start, &bounds, position, block, &trace);
    *machine = trace.machine;
    struct caller found = unwind(thread, expected);
    return trace.reached && found.pc == truth.pc && found.sp == truth.sp;
}

static void print_row(const char *label, const struct row *row)
{
    printf("  %s: cfa %d:r%d%+" PRId64 " ra %d:r%d%+" PRId64, label, row->cfa.kind, row->cfa.base,
           row->cfa.offset, row->return_address.kind, row->return_address.base,
           row->return_address.offset);
}

static void judge(struct survey *survey, struct function_bounds bounds, struct position position,
                  uint64_t block, const struct row *expected)
{
    struct tally *tally = position.in_call ? &survey->calls : &survey->instructions;
    struct machine machine;
    struct row row = {0};
    bool answered = locator_row(&survey->code, position, &row);

    if (answered &&
        (agree_on((struct imaginary_thread){survey->arch, NULL, position.pc}, &row, expected) ||
         (trace_thread(survey, bounds, position, block, expected, &machine) &&
          agree_on((struct imaginary_thread){survey->arch, &machine, position.pc}, &row,
                   expected)))) {
        tally->same++;
        return;
    }
    ++*(answered ? &tally->wrong : &tally->declined);
    if (survey->verbose) {
        printf("%s %s %" PRIx64 " in %" PRIx64, answered ? "wrong" : "declined",
               position.in_call ? "call" : "at", position.pc, bounds.start);
        print_row("CFI", expected);
        print_row("locator", &row);
        putchar('\n');
    }
}

static void index_mapping_symbols(struct survey *survey)
{
    struct symbol_source sources[1];
    struct image *image = survey->oracle.image;

    if (survey->arch->mode_flag &&
        symbol_source_find(image->binary, image_debug_file(image), sources))
        for (size_t i = 0; i < sources->count; i++) {
            struct elf_symbol symbol = symbol_source_get(sources, i);
            const char *name = symbol_source_name(sources, &symbol);
            if (*name == '$' && sources->file->sections[symbol.section].flags & SHF_EXECINSTR)
                range_index_add(&survey->mapping_symbols, symbol.value, symbol.value + 1,
                                (uint8_t)name[1]);
        }
    range_index_seal(&survey->mapping_symbols);
}

static int kind_at(const struct survey *survey, uint64_t address)
{
    const struct range *symbol = range_index_before(&survey->mapping_symbols, address);
    return symbol ? (int)symbol->value : 'a';
}

/* Some hand-written CFI puts a pushed return address below the stack pointer, where none can be. */
static bool is_impossible(const struct arch *arch, const struct row *row)
{
    return arch->link == REGISTER_NONE && row->cfa.kind == RULE_VALUE &&
           row->cfa.base == arch->sp && row->return_address.kind == RULE_AT &&
           row->cfa.offset + row->return_address.offset < 0;
}

/* Left out: padding and data, which never run; signal trampolines and outermost frames, which have
 * no return address; and impossible rows. */
static void survey_function(struct survey *survey, struct cfi_table *table, const struct fde *fde)
{
    uint64_t mode = kind_at(survey, fde->start) == 't', block = 0;
    struct function_bounds bounds = {true, fde->start + mode, fde->end + mode};
    bool cut_off = false;
    struct row expected;

    for (uint64_t address = fde->start, size; address < fde->end; address += size) {
        uint64_t pc = address + (kind_at(survey, address) == 't');
        const struct instruction *instruction =
            kind_at(survey, address) == 'd' ? NULL : code_at(&survey->code, pc);
        uint32_t word = 1;
        size = instruction ? instruction->size : survey->arch->instruction_alignment;
        if (survey->arch == &arch_ppc64le && code_fetch(&survey->code.reader, address, 4, &word) &&
            !word)
            return; /* a traceback table */
        if (!instruction || (cut_off && instruction->padding))
            continue;
        block = cut_off ? pc : block;
        cut_off = !instruction->otherwise &&
                  (instruction->flow == FLOW_JUMP || instruction->flow == FLOW_RETURN ||
                   instruction->flow == FLOW_STOP);
        if (survey->seen++ % survey->stride ||
            cfi_run(table, fde, survey->arch, address, &expected) <= 0 || expected.signal_frame ||
            expected.return_address.kind == RULE_UNDEFINED ||
            is_impossible(survey->arch, &expected))
            continue;
        judge(survey, bounds, (struct position){pc, false}, block, &expected);
        if (instruction->flow == FLOW_CALL)
            judge(survey, bounds, (struct position){pc + size, true}, block, &expected);
    }
}

static size_t read_code(void *image, uint64_t address, void *buffer, size_t size)
{
    return elf_file_read((void *)((struct image *)image)->binary, address, buffer, size);
}

static struct function_bounds function_at(void *image, uint64_t pointer)
{
    const struct elf_header *header = &((struct image *)image)->binary->layout.header;
    uint64_t address = arch_code_address(arch_for(header->machine, header->format), pointer);

    return symbol_table_function(image_symbols(image), address, pointer - address);
}

/* With no process, no import is bound. */
static bool read_pointer(void *image, uint64_t address, uint64_t *pointer)
{
    (void)image, (void)address;
    *pointer = 0;
    return false;
}

static void print_tally(const char *label, const struct tally *tally)
{
    printf("%s same %" PRIu64 " declined %" PRIu64 " wrong %" PRIu64 "\n", label, tally->same,
           tally->declined, tally->wrong);
}

int main(int argc, char **argv)
{
    struct survey survey = {.stride = 1};
    struct fde fde;

    for (int option; (option = getopt(argc, argv, "s:v")) != -1;)
        if (option == 's')
            survey.stride = strtoul(optarg, NULL, 10);
        else
            survey.verbose = true;
    if (optind == argc || !survey.stride)
        errx(2, "usage: locator-survey [-s STRIDE] [-v] FILE [DEBUG_FILE]");
    loose_image_init(&survey.subject, argv[optind], false);
    loose_image_init(&survey.oracle, argv[argc - 1], false);
    survey.arch = survey.subject.arch;
    survey.code =
        (struct code){survey.arch, {read_code, survey.subject.image}, function_at, read_pointer};
    index_mapping_symbols(&survey);

    struct cfi_table *table = cfi_debug_frame(survey.oracle.image);
    if (!bytes_left(&table->bytes))
        table = cfi_eh_frame(survey.subject.image);
    ARRAY_FOR_EACH (range, &cfi_index(table)->ranges)
        if (cfi_read_fde(table, range->value, &fde) > 0)
            survey_function(&survey, table, &fde);
    print_tally("instructions", &survey.instructions);
    print_tally("calls", &survey.calls);

    code_deinit(&survey.code);
    range_index_deinit(&survey.mapping_symbols);
    loose_image_deinit(&survey.oracle);
    loose_image_deinit(&survey.subject);
    return EXIT_SUCCESS;
}
