/* result-locations FILE
 *
 * Prints a line for each function: its name, where inquest says that it leaves its result, the
 * DWARF numbers of those registers, and the numbers that libdw gives. Tabs part the fields. */
#include "lib/dwarf/function_result.h"
#include "lib/dwarf/scopes.h"
#include "tests/support/loose_image.h"

#include <elfutils/libdwfl.h>
#include <err.h>
#include <stdio.h>

struct listing {
    struct loose_image loose;
    Dwfl_Module *module;
};

static void print_ours(struct listing *listing, uint64_t address)
{
    struct unit *unit = debug_info_unit(listing->loose.image, address);
    Dwarf_Die function;

    if (!unit || !unit_functions_at(unit, address, &function, 1))
        errx(EXIT_FAILURE, "a function is not found by its address");
    struct inquest_result result = function_result(unit->info, function);
    const struct inquest_result_part *end = result.parts + result.part_count;
    if (result.kind != INQUEST_RESULT_REGISTERS)
        printf("%s", result.kind == INQUEST_RESULT_MEMORY ? "memory"
                     : result.kind == INQUEST_RESULT_NONE ? "none"
                                                          : "unknown");
    for (const struct inquest_result_part *part = result.parts; part < end; part++)
        printf("%s@%u ", part->name, part->offset);
    putchar('\t');
    for (const struct inquest_result_part *part = result.parts; part < end; part++)
        printf("%u ", part->number);
}

static void print_libdws(Dwfl_Module *module, Dwarf_Die *function)
{
    const Dwarf_Op *operations;
    int count = dwfl_module_return_value_location(module, function, &operations);

    if (count < 0)
        printf("unknown");
    for (int i = 0; i < count; i++)
        if (operations[i].atom == DW_OP_regx)
            printf("%u ", (unsigned)operations[i].number);
        else if (operations[i].atom >= DW_OP_reg0 && operations[i].atom <= DW_OP_reg31)
            printf("%d ", operations[i].atom - DW_OP_reg0);
}

static int print_function(Dwarf_Die *function, void *context)
{
    struct listing *listing = context;
    uint64_t address;

    if (die_low_pc(function, &address)) {
        printf("%s\t", dwarf_diename(function));
        print_ours(listing, address);
        putchar('\t');
        print_libdws(listing->module, function);
        putchar('\n');
    }
    return DWARF_CB_OK;
}

static void print_functions(void *context)
{
    struct listing *listing = context;
    Dwarf_Addr bias;

    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(listing->module, unit, &bias));)
        dwarf_getfuncs(unit, print_function, listing, 0);
}

int main(int argc, char **argv)
{
    static const Dwfl_Callbacks callbacks = {.section_address = dwfl_offline_section_address};
    struct listing listing;

    if (argc != 2)
        errx(EXIT_FAILURE, "usage: result-locations FILE");
    loose_image_init(&listing.loose, argv[1], false);
    Dwfl *libdw = dwfl_begin(&callbacks);
    listing.module = dwfl_report_offline(libdw, argv[1], argv[1], -1);
    dwfl_report_end(libdw, NULL, NULL);
    bool ok = listing.module && dwarf_try(print_functions, &listing);
    dwfl_end(libdw);
    loose_image_deinit(&listing.loose);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
