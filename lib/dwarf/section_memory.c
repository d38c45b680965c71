#include "lib/dwarf/section_memory.h"

#include <sys/mman.h>

void sift_lists(struct lazy_section *lists)
{
    enum { WORTH_SIFTING_LISTS = 64 << 20 };

    if (lists && bytes_left(&lists->bytes) >= WORTH_SIFTING_LISTS)
        lazy_section_sift(lists);
}

void dwarf_data_sift(struct dwarf_data *data)
{
    if (data->lazy[DWARF_INFO])
        lazy_section_sift(data->lazy[DWARF_INFO]);
    sift_lists(data->lazy[DWARF_LINE]);
}

static void use_huge_pages(const uint8_t *start, const uint8_t *end)
{
    start += -(uintptr_t)start % (size_t)getpagesize();
    if (end - start > WORTH_HUGE_PAGES)
        madvise((void *)start, (size_t)(end - start), MADV_HUGEPAGE);
}

void dwarf_data_use_huge_pages(const struct dwarf_data *data)
{
    const uint8_t *start = data->image.at;

    if (!data->lazy[DWARF_INFO] || !data->lazy[DWARF_INFO]->inflation)
        return;
    for (enum dwarf_section which = 0; which < DWARF_SECTION_COUNT; which++)
        if (data->lazy[which] && data->lazy[which]->sieve) {
            use_huge_pages(start, data->sections[which].at);
            start = data->sections[which].end;
        }
    use_huge_pages(start, data->image.end);
}
