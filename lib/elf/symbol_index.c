/* Which symbols are at an address. Their ranges stay in the file, and are not copied. */
#include "lib/elf/symbol_entry.h"

#include <sys/param.h>

/* A symbol with no size spans one byte. */
static inline struct range range_of(const struct symbol_table *table,
                                    const struct elf_symbol *symbol)
{
    uint64_t start = address_of(table, symbol);
    return (struct range){start, start + MAX(symbol->size, 1)};
}

/* Its value is the entry's number. */
static struct range indexed_range(const struct symbol_table *table, uint32_t position)
{
    size_t source = 0, index = position;

    while (index >= table->sources[source].count)
        index -= table->sources[source++].count;
    struct elf_symbol symbol = symbol_source_get(&table->sources[source], index);
    struct range range = range_of(table, &symbol);
    range.value = index * MAX_SYMBOL_SOURCES + source;
    return range;
}

bool symbol_index_build(struct symbol_table *table)
{
    size_t position = 0;

    if (!table || table->indexed)
        return table;
    table->indexed = true;
    for (size_t s = 0; s < table->source_count; s++)
        position += table->sources[s].count;
    if (!position || position >= UINT32_MAX)
        return true;
    const struct elf_layout *layout = &table->sources->file->layout;
    const struct elf_segment *first = elf_layout_find(layout, PT_LOAD);
    if (!range_buckets_init(&table->index, (uint32_t)position, first ? first->address : 0,
                            elf_layout_end(layout)))
        return true;
    for (size_t s = table->source_count; s-- > 0;) {
        const struct symbol_source source = table->sources[s];
        for (size_t i = source.count; i-- > 0;) {
            struct elf_symbol symbol = symbol_source_get(&source, i);
            struct range range = range_of(table, &symbol);
            position--;
            if (is_wanted(&source, &symbol) && range.start < range.end)
                range_buckets_add(&table->index, (uint32_t)position, range.start, range.end);
        }
    }
    range_buckets_seal(&table->index);
    return true;
}

static uint64_t indexed_start(const void *table, uint32_t position)
{
    return indexed_range(table, position).start;
}

struct range symbol_index_before(const struct symbol_table *table, uint64_t address)
{
    uint32_t position;

    return range_buckets_before(&table->index, address, indexed_start, table, &position)
               ? indexed_range(table, position)
               : (struct range){0};
}

struct entry symbol_table_entry(const struct symbol_table *table, uint64_t number)
{
    const struct symbol_source *source = &table->sources[number % MAX_SYMBOL_SOURCES];
    struct elf_symbol symbol = symbol_source_get(source, number / MAX_SYMBOL_SOURCES);

    return (struct entry){symbol, symbol_source_name(source, &symbol), number};
}

bool symbol_index_next_holding(const struct symbol_table *table, uint64_t address,
                               struct bucket_walk *walk, struct entry *entry)
{
    for (uint32_t position; range_buckets_next(&table->index, walk, &position);) {
        struct range range = indexed_range(table, position);
        if (range.start <= address && address < range.end) {
            *entry = symbol_table_entry(table, range.value);
            return true;
        }
    }
    return false;
}
