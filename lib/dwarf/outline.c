#include "lib/dwarf/outline.h"

#include "lib/base/bisect.h"
#include "lib/base/cleanup.h"

static const struct outline *outline_at(struct debug_info *info, Dwarf_Die *parent, int depth);

/* As dwarf_siblingof(), which at the end of a list gives the address of the zero that ends it. A
 * namespace is outlined on the way, so that nothing in it is passed over twice. */
static int next_sibling(struct debug_info *info, Dwarf_Die *die, Dwarf_Die *next, int depth)
{
    const uint8_t *end = dwarf_tag(die) == DW_TAG_namespace && depth < MAX_DIE_NESTING &&
                                 !die_has(die, DW_AT_sibling)
                             ? outline_at(info, die, depth + 1)->end
                             : NULL;

    *next = (Dwarf_Die){.addr = (void *)end, .cu = die->cu};
    return end ? !*end : dwarf_siblingof(die, next);
}

static const struct outline *outline_at(struct debug_info *info, Dwarf_Die *parent, int depth)
{
    static const struct outline empty;
    struct outline *outline = table_get(&info->outlines, (uintptr_t)parent->addr);
    ARRAY(void *) children = {0};
    Dwarf_Die die = {0}, next;
    int status;

    if (outline)
        return outline;
    if ((status = dwarf_child(parent, &die)) != 0)
        return &empty;
    for (; status == 0 && dwarf_tag(&die) != DW_TAG_invalid; die = next) {
        if (dwarf_tag(&die) == DW_TAG_subprogram || dwarf_haschildren(&die) > 0)
            ARRAY_PUSH(&children, die.addr);
        status = next_sibling(info, &die, &next, depth);
    }
    AUTO_FREE void *items = children.items;
    outline =
        arena_allocate(&info->image->arena, 1, sizeof *outline + children.count * sizeof(void *));
    if (!outline || !table_put(&info->outlines, (uintptr_t)parent->addr, outline))
        return &empty;
    outline->end = status > 0 && die.addr ? (const uint8_t *)die.addr + 1 : NULL;
    outline->count = children.count;
    if (items)
        memcpy(outline->children, items, children.count * sizeof(void *));
    return outline;
}

const struct outline *die_outline(struct debug_info *info, Dwarf_Die *parent)
{
    return outline_at(info, parent, 0);
}

void die_step_toward(struct debug_info *info, Dwarf_Die *parent, const Dwarf_Die *goal)
{
    const struct outline *outline = die_outline(info, parent);
    size_t before = COUNT_LEADING(outline->count, i, outline->children[i] <= goal->addr);
    Dwarf_Die child = before ? outline_child(outline, parent, before - 1) : *goal;
    const uint8_t *end = child.addr == goal->addr ? NULL : die_outline(info, &child)->end;

    /* A goal that lies past the listed child is a sibling of it, with no children of its own. */
    *parent = end && (const uint8_t *)goal->addr < end ? child : *goal;
}
