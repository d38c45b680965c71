#include "lib/dwarf/reference.h"

#include "lib/dwarf/split_types.h"

/* libdw gives a reference's offset only by reading its target, which may not be inflated yet. */
static uint64_t offset_in(const Dwarf_Attribute *reference, size_t size)
{
    Dwarf_Attribute number = *reference;
    Dwarf_Word offset;

    number.code = 0;
    number.form = size == 4 ? DW_FORM_data4 : DW_FORM_data8;
    return dwarf_formudata(&number, &offset) == 0 ? offset : UINT64_MAX;
}

/* Inflates the unit that a reference leads to. Only two forms can leave their own unit, and
 * supplements and split units are inflated whole when they are opened. */
static bool reach_target(struct debug_info *info, const Dwarf_Attribute *reference)
{
    uint8_t address_size, offset_size;
    Dwarf_Half version;
    Dwarf_Die target;

    if (dwarf_cu_getdwarf(reference->cu) != info->data.handle)
        return true;
    if (reference->form == DW_FORM_ref_sig8)
        return debug_info_reach_heads(info, UINT64_MAX) &&
               dwarf_formref_die((Dwarf_Attribute *)reference, &target) &&
               debug_info_reach(info, (uintptr_t)target.addr -
                                          (uintptr_t)info->data.sections[DWARF_INFO].at);
    return reference->form != DW_FORM_ref_addr ||
           (!dwarf_cu_info(reference->cu, &version, NULL, NULL, NULL, NULL, &address_size,
                           &offset_size) &&
            debug_info_reach(info,
                             offset_in(reference, version == 2 ? address_size : offset_size)));
}

bool die_follow(struct debug_info *info, Dwarf_Die *die, unsigned attribute, Dwarf_Die *target)
{
    Dwarf_Attribute reference;
    Dwarf_Die found;

    if (!dwarf_attr(die, attribute, &reference))
        return false;
    Dwarf *handle = dwarf_cu_getdwarf(reference.cu);
    if (reference.form == DW_FORM_ref_sig8 && table_get(&info->split_files, (uintptr_t)handle))
        return split_type_find(info, handle, offset_in(&reference, 8), target);
    size_t sup_size = reference.form == DW_FORM_ref_sup4   ? 4
                      : reference.form == DW_FORM_ref_sup8 ? 8
                                                           : 0;
    /* libdw looks for the target of DWARF 5's supplementary forms in the wrong file. */
    if (sup_size ? !dwarf_offdie(info->supplement.handle, offset_in(&reference, sup_size), &found)
                 : !reach_target(info, &reference) || !dwarf_formref_die(&reference, &found))
        return false;
    *target = found;
    return true;
}

bool die_inherit(struct debug_info *info, Dwarf_Die *die, unsigned attribute)
{
    for (int references = 0; !die_has(die, attribute); references++)
        if (references == MAX_ORIGINS || !die_follow_origin(info, die))
            return false;
    return true;
}

const char *die_string(const struct debug_info *info, Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    const char *text = dwarf_formstring(dwarf_attr(die, attribute, &found));

    return dwarf_data_reach_string(&info->data, text) &&
                   dwarf_data_reach_string(&info->supplement, text)
               ? text
               : NULL;
}

bool die_offset(Dwarf_Die *die, unsigned attribute, uint64_t *offset)
{
    Dwarf_Attribute found;
    uint8_t size = 0;

    if (!dwarf_attr(die, attribute, &found))
        return false;
    if (found.form == DW_FORM_loclistx) {
        found.form = DW_FORM_udata;
        return dwarf_formudata(&found, offset) == 0;
    }
    if (found.form == DW_FORM_sec_offset || found.form == DW_FORM_data4 ||
        found.form == DW_FORM_data8)
        dwarf_cu_info(die->cu, NULL, NULL, NULL, NULL, NULL, NULL, &size);
    return size && (*offset = offset_in(&found, size)) != UINT64_MAX;
}

struct bytes die_block(const struct debug_info *info, Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Block block;

    if (!dwarf_attr(die, attribute, &found) || dwarf_formblock(&found, &block) != 0)
        return (struct bytes){.format = debug_info_format(info), .failed = true};
    return bytes_over(block.data, block.length, debug_info_format(info));
}
