/* Finds symbols by address. */
#include "lib/base/cleanup.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbol_entry.h"

#include <sys/param.h>

enum { MAX_UNSIZED_EXTENT = 64 << 10 };

static void table_release(void *table)
{
    range_buckets_deinit(&((struct symbol_table *)table)->index);
}

struct symbol_table *symbol_table_create(const struct elf_file *binary,
                                         const struct elf_file *debug, struct memo *memo)
{
    struct arena *arena = memo->arena;
    const struct elf_header *header = &(binary ? binary : debug)->layout.header;
    struct symbol_table *table = ARENA_NEW(arena, struct symbol_table);

    if (!table || !arena_defer(arena, table_release, table))
        return NULL;
    table->arch = arch_for(header->machine, header->format);
    table->binary = binary;
    table->memo = memo;
    table->source_count = table->arch && symbol_source_find(binary, debug, table->sources);
    return table;
}

void symbol_table_add_file(struct symbol_table *table, const struct elf_file *file)
{
    if (table && table->arch && table->source_count < MAX_SYMBOL_SOURCES)
        table->source_count += symbol_source_find(NULL, file, &table->sources[table->source_count]);
}

/* Prefers the innermost symbol, and among aliases the one that a programmer would have written. */
static bool is_better(const struct entry *a, const struct entry *b)
{
    static const uint8_t binding_rank[16] = {[STB_WEAK] = 1, [STB_LOCAL] = 2};
    int order = COMPARE(a->symbol.size - 1, b->symbol.size - 1);

    order = order ? order : COMPARE(strspn(a->name, "_"), strspn(b->name, "_"));
    order =
        order ? order : COMPARE(binding_rank[a->symbol.binding], binding_rank[b->symbol.binding]);
    order = order ? order : COMPARE(strcspn(a->name, "@"), strcspn(b->name, "@"));
    return (order ? order : strcmp(a->name, b->name)) < 0;
}

static bool find_holding(const struct symbol_table *table, uint64_t address, struct entry *best)
{
    struct bucket_walk walk = range_buckets_around(&table->index, address);
    bool found = false;

    for (struct entry entry; symbol_index_next_holding(table, address, &walk, &entry);) {
        if (*entry.name && (!found || is_better(&entry, best))) {
            *best = entry;
            found = true;
        }
    }
    return found;
}

/* A function with no size ends at the first jump or return that none of its branches leads past. */
static uint64_t measure_unsized(const struct symbol_table *table, uint64_t start)
{
    struct code_reader reader = {elf_file_read, (void *)table->binary};
    uint64_t address = start, furthest = start;

    while (table->binary && address - start < MAX_UNSIZED_EXTENT) {
        struct instruction instruction = {0};
        if (!table->arch->decode(&reader, address, &instruction))
            break;
        address += instruction.size;
        if (instruction.otherwise && instruction.target - start < MAX_UNSIZED_EXTENT)
            furthest = MAX(furthest, MAX(instruction.target, instruction.otherwise));
        else if (address > furthest && !instruction.otherwise &&
                 (instruction.flow == FLOW_JUMP || instruction.flow == FLOW_RETURN ||
                  instruction.flow == FLOW_STOP))
            break;
    }
    return address - start;
}

static bool search_index(struct symbol_table *table, uint64_t address, struct entry *entry)
{
    if (!symbol_index_build(table))
        return false;
    if (find_holding(table, address, entry) && entry->symbol.size)
        return true;
    struct range before = symbol_index_before(table, address);
    if (!before.end || !find_holding(table, before.start, entry) || entry->symbol.size ||
        entry->symbol.type == STT_OBJECT)
        return false;
    entry->symbol.size = measure_unsized(table, entry->symbol.value);
    return address == before.start || address - before.start < entry->symbol.size;
}

static bool has_number(const struct symbol_table *table, uint64_t number)
{
    return number / MAX_SYMBOL_SOURCES < table->sources[number % MAX_SYMBOL_SOURCES].count;
}

/* The memo has the symbol's number and size, or nothing. */
static bool find_entry(struct symbol_table *table, uint64_t address, struct entry *entry)
{
    if (!table)
        return false;
    uint64_t question = memo_question(MEMO_SYMBOL, address, 0);
    const struct memo_answer *known = memo_get(table->memo, question);

    if (!known) {
        *entry = (struct entry){0};
        bool is_found = search_index(table, address, entry);
        memo_put(table->memo, question, (uint64_t[]){entry->number, entry->symbol.size},
                 is_found ? 2 : 0, true);
        return is_found;
    }
    if (known->count != 2 || !has_number(table, known->numbers[0]))
        return false;
    *entry = symbol_table_entry(table, known->numbers[0]);
    entry->symbol.size = known->numbers[1];
    return true;
}

bool symbol_table_find(struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
    struct entry entry;

    if (!find_entry(table, address, &entry))
        return false;
    *symbol = describe(table, &entry);
    return true;
}

/* C libraries give a function weak, internal and outdated names besides its own. */
static bool looks_like_alias(const struct symbol_table *table, const struct entry *entry,
                             const struct entry *best)
{
    return strstr(entry->name, ".localalias") ||
           (!is_mangled(entry->name) &&
            (entry->symbol.binding == STB_WEAK || best->symbol.binding == STB_WEAK ||
             *entry->name == '_' ||
             symbol_source_is_old_version(&table->sources[entry->number % MAX_SYMBOL_SOURCES],
                                          entry->number / MAX_SYMBOL_SOURCES)));
}

size_t symbol_table_twins(struct symbol_table *table, uint64_t address, struct twin_symbol *twins,
                          size_t room)
{
    struct entry best;
    size_t count = 0;

    if (!symbol_index_build(table) || !find_holding(table, address, &best) ||
        !is_function(&best.symbol))
        return 0;
    twins[count++] = (struct twin_symbol){best.name, best.symbol.binding == STB_WEAK};
    struct bucket_walk walk = range_buckets_around(&table->index, address);
    for (struct entry entry;
         count < room && symbol_index_next_holding(table, address, &walk, &entry);) {
        if (is_function(&entry.symbol) && entry.symbol.value == best.symbol.value &&
            entry.symbol.size == best.symbol.size && *entry.name &&
            strcmp(entry.name, best.name) != 0)
            twins[count++] = (struct twin_symbol){entry.name, entry.symbol.binding == STB_WEAK,
                                                  looks_like_alias(table, &entry, &best)};
    }
    return count;
}

bool symbol_table_find_stub(struct symbol_table *table, uint64_t address, const char **name,
                            uint64_t *target)
{
    enum { LONGEST_STUB = 16 }; /* a landing pad may come before the jump */
    struct entry entry;

    if (!search_index(table, address, &entry) || !table->binary ||
        entry.symbol.size > LONGEST_STUB || address_of(table, &entry.symbol) != address)
        return false;
    struct code_reader reader = {elf_file_read, (void *)table->binary};
    *name = entry.name;
    for (uint64_t at = entry.symbol.value; at < entry.symbol.value + entry.symbol.size;) {
        struct instruction instruction = {0};
        if (!table->arch->decode(&reader, at, &instruction))
            break;
        *target = arch_code_address(table->arch, instruction.target);
        if (instruction.flow == FLOW_JUMP)
            return instruction.target && !instruction.otherwise;
        at += instruction.size;
    }
    return false;
}

bool symbol_table_each_jump_out(struct symbol_table *table, uint64_t function,
                                void (*visit)(void *context, const struct jump *jump),
                                void *context)
{
    struct entry entry;

    if (!find_entry(table, function, &entry) || !table->binary ||
        entry.symbol.size > MAX_UNSIZED_EXTENT)
        return false;
    struct code_reader reader = {elf_file_read, (void *)table->binary};
    for (uint64_t at = entry.symbol.value; at < entry.symbol.value + entry.symbol.size;) {
        struct instruction instruction = {0};
        if (!table->arch->decode(&reader, at, &instruction))
            return false;
        struct jump jump = {arch_code_address(table->arch, at), instruction.size,
                            arch_code_address(table->arch, instruction.target)};
        if (instruction.flow == FLOW_JUMP && jump.target - function >= entry.symbol.size)
            visit(context, &jump);
        at += instruction.size;
    }
    return true;
}

struct only_match {
    size_t count;
    uint64_t address;
};

static void count_match(void *context, const struct symbol *symbol)
{
    struct only_match *match = context;

    match->count += !match->count || symbol->address != match->address;
    match->address = symbol->address;
}

/* Where the symbol before the address ends, or the code starts. */
static uint64_t start_of_gap(struct symbol_table *table, uint64_t address)
{
    uint64_t question = memo_question(MEMO_SYMBOL_GAP, address, 0), start;

    if (!memo_get_number(table->memo, question, &start)) {
        symbol_index_build(table);
        struct range before = symbol_index_before(table, address);
        start = MAX(table->binary ? table->binary->code_start : 0,
                    before.end <= address ? before.end : 0);
        memo_put(table->memo, question, &start, 1, true);
    }
    return start;
}

/* NAME.cold is entered by a jump from NAME, with that one's frame in place. 0 if NAME is unsure. */
static uint64_t entry_of_cold_part(struct symbol_table *table, const struct entry *part,
                                   const char *suffix)
{
    uint64_t question = memo_question(MEMO_COLD_PARENT, part->number, 0), address;

    if (!memo_get_number(table->memo, question, &address)) {
        AUTO_FREE char *parent = strndup(part->name, (size_t)(suffix - part->name));
        struct only_match match = {0};
        if (parent)
            symbol_table_each_named(table, parent, count_match, &match);
        address = match.count == 1 ? match.address : 0;
        memo_put(table->memo, question, &address, 1, true);
    }
    return address;
}

struct function_bounds symbol_table_function(struct symbol_table *table, uint64_t address,
                                             uint64_t bias)
{
    struct entry entry;

    if (!find_entry(table, address, &entry) || entry.symbol.type == STT_OBJECT)
        return (struct function_bounds){.start = bias + (table ? start_of_gap(table, address) : 0)};
    uint64_t start = bias + address_of(table, &entry.symbol);
    struct function_bounds bounds = {true, start, start + entry.symbol.size, start};
    const char *suffix = strstr(entry.name, ".cold");
    if (suffix) {
        uint64_t parent = entry_of_cold_part(table, &entry, suffix);
        bounds.entry = parent ? bias + parent : 0;
    }
    return bounds;
}

bool symbol_table_is_full(struct symbol_table *table)
{
    return table && table->source_count && table->sources[table->source_count - 1].is_full;
}
