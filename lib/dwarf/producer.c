#include "lib/dwarf/producer.h"

#include "lib/base/text.h"
#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/reference.h"

static const char *producer_of(const struct debug_info *info, Dwarf_Die die)
{
    Dwarf_Die root;

    return (dwarf_diecu(&die, &root, NULL, NULL) ? die_string(info, &root, DW_AT_producer) : NULL)
               ?: "";
}

bool die_is_by_gcc(const struct debug_info *info, Dwarf_Die die)
{
    return text_starts_with(producer_of(info, die), "GNU ");
}

bool die_is_by_gcc_lto(const struct debug_info *info, Dwarf_Die die)
{
    return text_starts_with(producer_of(info, die), "GNU GIMPLE");
}

bool function_is_unoptimised(const struct debug_info *info, Dwarf_Die function)
{
    const char *producer = producer_of(info, function);
    Dwarf_Half version = 0;

    /* gcc lists its options, unless told not to, and the last level counts. At link time those are
     * not the options that the function was compiled with. */
    if (die_is_by_gcc(info, function)) {
        const char *level = text_find_last(producer, " -O");
        return !die_is_by_gcc_lto(info, function) && strstr(producer, " -g") &&
               (!level || text_starts_with(level, " -O0"));
    }
    /* In DWARF 5, clang lists the calls of every function that it optimises, and of no other. */
    dwarf_cu_info(function.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL);
    return strstr(producer, "clang version") && version >= 5 &&
           !function_lists_tail_calls(function);
}
