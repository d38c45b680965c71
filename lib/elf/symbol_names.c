/* Finds symbols by name. */
#include "lib/base/cleanup.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbol_entry.h"

/* The offsets at which a name with the key in it can start. One search through all the names is far
 * quicker than one in each. */
static struct range_index names_holding(struct bytes names, const char *key, size_t length)
{
    struct range_index starts = {0};

    for (const uint8_t *at = names.at, *found;
         at < names.end && (found = memmem(at, (size_t)(names.end - at), key, length));
         at = found + 1) {
        const uint8_t *earlier_end = memrchr(at, '\0', (size_t)(found - at));
        range_index_add(&starts, (uint64_t)((earlier_end ? earlier_end + 1 : at) - names.at),
                        (uint64_t)(found + 1 - names.at), 0);
    }
    range_index_seal(&starts);
    return starts;
}

enum { FILTER_STEP = 16 };

/* A bit for each step of offsets that the ranges touch, modulo 64: it rules out most symbols. */
static uint64_t filter_of(const struct range_index *starts)
{
    uint64_t filter = 0;

    ARRAY_FOR_EACH (range, &starts->ranges)
        for (uint64_t step = range->start / FILTER_STEP;
             step <= (range->end - 1) / FILTER_STEP && ~filter; step++)
            filter |= 1ull << step % 64;
    return filter;
}

struct name_query {
    const char *name, *key; /* every symbol that matches holds the key */
    size_t key_length;
    bool (*matches)(const char *symbol, const char *name);
};

static void visit_matches(const struct symbol_table *table, struct name_query query,
                          void (*visit)(void *context, const struct symbol *symbol), void *context)
{
    for (size_t s = 0; table && s < table->source_count; s++) {
        const struct symbol_source *source = &table->sources[s];
        CLEANUP(range_index_deinit)
        struct range_index starts = query.key_length
                                        ? names_holding(source->names, query.key, query.key_length)
                                        : (struct range_index){0};
        uint64_t filter = filter_of(&starts);
        for (size_t i = 0; i < source->count && (!query.key_length || starts.ranges.count); i++) {
            if (query.key_length &&
                !(filter >> symbol_source_get(source, i).name / FILTER_STEP % 64 & 1))
                continue;
            struct entry entry = {symbol_source_get(source, i)};
            if ((query.key_length && !range_index_find(&starts, entry.symbol.name)) ||
                !is_wanted(source, &entry.symbol))
                continue;
            entry.name = symbol_source_name(source, &entry.symbol);
            struct symbol symbol = describe(table, &entry);
            if (query.matches(entry.name, query.name))
                visit(context, &symbol);
        }
    }
}

void symbol_table_each_named(struct symbol_table *table, const char *name,
                             void (*visit)(void *context, const struct symbol *symbol),
                             void *context)
{
    struct name_query query = {name, .matches = name_matches};

    query.key = name_key(name, &query.key_length);
    visit_matches(table, query, visit, context);
}

void symbol_table_each_variant(struct symbol_table *table, const char *name,
                               void (*visit)(void *context, const struct symbol *symbol),
                               void *context)
{
    visit_matches(table, (struct name_query){name, name, strlen(name), symbol_is_variant}, visit,
                  context);
}

static bool is_variant_or_wrapper(const char *symbol, const char *name)
{
    static const char prefix[] = "__wrap_";

    return symbol_is_variant(symbol, name) || (strncmp(symbol, prefix, strlen(prefix)) == 0 &&
                                               symbol_is_variant(symbol + strlen(prefix), name));
}

void symbol_table_each_variant_or_wrapper(struct symbol_table *table, const char *name,
                                          void (*visit)(void *context, const struct symbol *symbol),
                                          void *context)
{
    visit_matches(table, (struct name_query){name, name, strlen(name), is_variant_or_wrapper},
                  visit, context);
}

static bool has_prefix(const char *symbol, const char *prefix)
{
    return strncmp(symbol, prefix, strlen(prefix)) == 0;
}

void symbol_table_each_with_prefix(struct symbol_table *table, const char *prefix,
                                   void (*visit)(void *context, const struct symbol *symbol),
                                   void *context)
{
    visit_matches(table, (struct name_query){prefix, prefix, strlen(prefix), has_prefix}, visit,
                  context);
}

static bool is_in_bss(const struct elf_file *file, const struct elf_symbol *symbol)
{
    return symbol->section < file->section_count &&
           strcmp(file->sections[symbol->section].name, ".bss") == 0;
}

uint64_t symbol_table_find_in_bss(const struct symbol_table *table, const char *name,
                                  uint64_t least_size)
{
    for (size_t s = 0; table && s < table->source_count; s++) {
        const struct symbol_source source = table->sources[s];
        for (size_t i = 0; i < source.count; i++) {
            struct elf_symbol symbol = symbol_source_get(&source, i);
            if (symbol.type == STT_OBJECT && symbol.size >= least_size &&
                is_in_bss(source.file, &symbol) &&
                symbol_is_variant(symbol_source_name(&source, &symbol), name))
                return symbol.value;
        }
    }
    return 0;
}

/* In a mangled symbol, a name comes after its length, and before a capital or a digit. */
static bool holds_name(const char *symbol, const char *name)
{
    for (const char *at = symbol; (at = strstr(at, name)); at++)
        if ((at == symbol || strchr("0123456789.", at[-1])) &&
            !strchr("abcdefghijklmnopqrstuvwxyz_", at[strlen(name)] ?: '.'))
            return true;
    return false;
}

bool symbol_table_has_variable_like(const struct symbol_table *table, const char *name)
{
    for (size_t s = 0; table && s < table->source_count; s++)
        for (size_t i = 0; i < table->sources[s].count; i++) {
            struct elf_symbol symbol = symbol_source_get(&table->sources[s], i);
            if ((symbol.type == STT_OBJECT || symbol.type == STT_TLS) &&
                holds_name(symbol_source_name(&table->sources[s], &symbol), name))
                return true;
        }
    return false;
}

static void note_export(void *is_exported, const struct symbol *symbol)
{
    *(bool *)is_exported |= symbol->is_global;
}

bool symbol_is_exported(const struct elf_file *binary, const struct elf_file *debug,
                        const char *name)
{
    const struct elf_header *header = &(binary ? binary : debug)->layout.header;
    struct symbol_table table = {arch_for(header->machine, header->format)};
    bool is_exported = false;

    if (binary && !binary_may_export(binary, name))
        return false;
    table.source_count = table.arch && (binary ? symbol_source_find_dynamic(binary, table.sources)
                                               : symbol_source_find(NULL, debug, table.sources));
    symbol_table_each_variant(&table, name, note_export, &is_exported);
    return is_exported;
}
