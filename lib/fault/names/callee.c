/* What the source calls the function that a call went to, and that call's result. */
#include "lib/base/text.h"
#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/function_result.h"
#include "lib/dwarf/producer.h"
#include "lib/dwarf/scopes.h"
#include "lib/elf/demangle.h"
#include "lib/fault/names/spell.h"

/* The symbol that the loader fills a slot with. Its value would give the variant of the function
 * that was chosen for the processor. */
static const char *imported_name(const struct elf_file *file, uint64_t slot)
{
    for (const struct elf_section *section = file->sections;
         section < file->sections + file->section_count; section++) {
        if ((section->type != SHT_RELA && section->type != SHT_REL) ||
            section->link >= file->section_count ||
            file->sections[section->link].link >= file->section_count)
            continue;
        const struct elf_section *symbols = &file->sections[section->link];
        bool is_wide = section->stored.format.word_size == 8;
        for (struct bytes entries = section->stored; bytes_left(&entries);) {
            uint64_t address = bytes_word(&entries),
                     index = bytes_word(&entries) >> (is_wide ? 32 : 8);
            if (section->type == SHT_RELA)
                bytes_word(&entries);
            if (address != slot || !index)
                continue;
            uint64_t name = bytes_at(symbols->stored,
                                     index * (is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym)), 4);
            struct bytes text = bytes_from(file->sections[symbols->link].stored, name);
            return name ? bytes_string(&text) : NULL;
        }
    }
    return NULL;
}

/* "find" of "Store<int>::find<char>(char) const", or of "find.isra.0". */
static const char *short_name(const char *name, struct arena *arena)
{
    const char *operator_name = strstr(name, "operator"), *start = name, *end = NULL;
    int depth = 0;

    if (operator_name && !is_identifier(operator_name + strlen("operator"), 1))
        return arena_copy(arena, operator_name,
                          strcspn(operator_name + strlen("operator("), "(") + strlen("operator("));
    for (const char *at = name; *at && (depth || *at != '(' || at == start); at++) {
        if (!depth && !end && at > start && strchr("<.[", *at))
            end = at;
        depth += strchr("<({", *at) ? 1 : strchr(">)}", *at) ? -1 : 0;
        if (!depth && (*at == ':' || (*at == ' ' && at[1] != '['))) {
            start = at + 1;
            end = NULL;
        }
    }
    size_t length = end ? (size_t)(end - start) : strcspn(start, "(");
    return is_identifier(start, length) ? arena_copy(arena, start, length) : NULL;
}

static struct called_function function_at(const struct naming_context *context,
                                          const struct view *view, uint64_t address)
{
    const struct tracer *tracer = &context->inquiry->tracer;

    if (module_map_find(context->inquiry->unwinder->map, address) != view->module ||
        !tracer_enters(tracer, address, tracer_function(tracer, address).entry))
        return (struct called_function){0};
    const struct naming *naming = image_symbolize(
        view->image, arch_code_address(tracer->code->arch, address) - view->module->bias);
    if (!naming || naming->next_folded)
        return (struct called_function){0};
    struct folded_function function = naming_function(naming, view->image);
    return (struct called_function){naming_outermost(naming)->function,
                                    .info = function.die.addr ? function.unit->info : NULL,
                                    function.die};
}

static struct called_function function_by_target(const struct naming_context *context,
                                                 const struct view *view, const struct term *target)
{
    const struct term *slot = target;
    struct called_function called = {0};
    uint64_t address;

    while (slot && slot->kind != TERM_LOAD)
        slot = term_source(slot);
    if (slot ? !is_address_slot(context, slot) : target->base != NULL)
        return called;
    if (fixed_value(context, target, &address))
        called = function_at(context, view, address);
    const char *imported =
        slot && view->image->binary && history_value(context->history, slot->left, SURE, &address)
            ? imported_name(view->image->binary, address - view->module->bias)
            : NULL;
    if (imported)
        called.name = readable_name(imported, &context->inquiry->tracer.arena);
    return called;
}

struct called_function called_function(const struct naming_context *context, size_t moment,
                                       const struct term *target)
{
    struct view *view = view_at_moment(context, moment);
    uint64_t return_address = view->address + context->history->moments[moment].node->decoded->size;
    struct called_function called = {.is_library = target->is_in_callee};
    struct call_site site;

    if (!view->count || target->is_in_callee)
        return called;
    if (view->unit &&
        function_call_site(view->levels[view->count - 1].die, return_address, &site) &&
        call_site_callee(view->unit->info, site.die, &called.die)) {
        called.info = view->unit->info;
        called.name = scope_name(called.info, called.die).text;
    }
    if (!called.name)
        called = function_by_target(context, view, target);
    if (called.name && text_starts_with(called.name, "__builtin_"))
        called.name += strlen("__builtin_");
    called.is_library = is_library_name(called.name);
    called.name = called.name ? short_name(called.name, &context->inquiry->tracer.arena) : NULL;
    return called;
}

/* gcc drops a result whole or not at all. clang may drop one part and move the next up, unless the
 * function is in another unit. */
static bool keeps_parts(struct called_function called)
{
    uint64_t entry;

    if (die_is_by_gcc(called.info, called.die))
        return true;
    return die_low_pc(&called.die, &entry)
               ? function_keeps_convention(called.info, called.die, entry)
               : die_has(&called.die, DW_AT_declaration) && die_has(&called.die, DW_AT_external);
}

/* A small struct comes back in registers, and then the term is one of its members. */
static bool select_result(const struct replay *replay, struct called_function called, unsigned reg,
                          int wants, struct expression *out)
{
    struct inquest_result result = called.info && type_kind(out->type) != TYPE_VOID
                                       ? function_result(called.info, called.die)
                                       : (struct inquest_result){0};

    if (result.kind == INQUEST_RESULT_UNKNOWN || (result.part_count > 1 && !keeps_parts(called)))
        return reg == arch_result_register(replay->arch);
    for (const struct inquest_result_part *part = result.parts;
         part < result.parts + result.part_count; part++)
        if (part->number == reg)
            return !type_is_aggregate(out->type) ||
                   expression_select(out, (struct displacement){part->offset, .size = part->size,
                                                                .wants = wants});
    return false;
}

bool spell_call(struct spelling *spelling, const struct term *result, int wants, bool *is_library,
                struct expression *out)
{
    const struct naming_context *context = spelling->context;
    struct called_function called = called_function(context, result->moment, result->right);

    *is_library = called.is_library;
    if (called.name) {
        *out = expression_in(view_at_moment(context, result->moment),
                             called.info ? type_of(called.info, called.die) : (struct type){0});
        if (is_library_name(called.name) || !expression_append(out, "%s", called.name))
            return false;
    } else if (result->is_in_callee || !spell_value(spelling, result->right, WANTS_POINTER, out) ||
               out->inside || out->is_behind_pointer ||
               type_kind(type_target(out->type)) != TYPE_FUNCTION) {
        return false;
    } else {
        out->type = type_target(type_target(out->type));
    }
    out->is_current = false;
    return expression_append(out, "()") &&
           select_result(&context->history->replay, called, (unsigned)result->amount, wants, out);
}
