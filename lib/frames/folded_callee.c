/* Of several functions that share their code, finds the one that ran, by its caller's call site. */
#include "lib/base/shortage.h"
#include "lib/dwarf/call_sites.h"
#include "lib/dwarf/scopes.h"
#include "lib/frames/symbolize.h"

#include <xxhash.h>

struct call_task {
    struct code_place callee, caller;
    const struct naming *caller_naming; /* one of these made the call */
    bool is_caller_settled;
    const struct naming *callees, *called;
};

/* Within a stub's own unit, gcc calls the stub's target, and records that as the callee. */
static bool may_hide_stub(const struct naming *callees, const struct unit *caller)
{
    for (; callees; callees = callees->next_folded)
        if (callees->function->is_stub && callees->function->unit == caller)
            return true;
    return false;
}

/* Which of the folded functions a caller's call site names; NULL unless it is just one. */
static const struct naming *named_by_site(const struct call_task *task, const struct naming *caller)
{
    struct folded_function from = naming_function(caller, task->caller.image);
    const struct naming *match = NULL;
    size_t matches = 0;
    struct call_site site;
    Dwarf_Die callee;

    if (!from.die.addr || !function_call_site(from.die, task->caller.address + 1, &site) ||
        !call_site_callee(from.unit->info, site.die, &callee))
        return NULL;
    const char *name = scope_name(from.unit->info, callee).text;
    for (const struct naming *each = task->callees; name && each; each = each->next_folded) {
        const char *its_name = naming_outermost(each)->function;
        if (!each->function->is_stub && may_hide_stub(task->callees, from.unit))
            continue;
        if (each->function->die.addr == callee.addr)
            return each;
        if (its_name && strcmp(its_name, name) == 0) {
            match = each;
            matches++;
        }
    }
    return matches == 1 ? match : NULL;
}

/* If the caller is folded too, all of its candidates must name the same callee. */
static void find_called(void *context)
{
    struct call_task *task = context;

    /* This sets `function` in each of the callees. */
    naming_function(task->callees, task->callee.image);
    /* The names are withdrawn if the DWARF has just proved damaged. */
    if (!task->callees->function)
        return;
    const struct naming *caller = task->caller_naming, *called = named_by_site(task, caller);

    while (called && !task->is_caller_settled && (caller = caller->next_folded))
        if (named_by_site(task, caller) != called)
            return;
    task->called = called;
}

static uint64_t hash_names(uint64_t hash, const struct naming *namings)
{
    for (; namings; namings = namings->next_folded) {
        const char *name = naming_outermost(namings)->function ?: "";
        hash = XXH3_64bits_withSeed(name, strlen(name), hash + naming_outermost(namings)->line);
    }
    return hash;
}

/* The answer is in the caller's memo: the callee's place in its list, from 1. Of a callee in
 * another image, only the names count. */
static void choose_called(struct call_task *task)
{
    struct image *image = task->caller.image;
    uint64_t callee = task->callee.image == image ? task->callee.address : 0, place = 0;
    uint64_t question = memo_question(
        MEMO_FOLDED_CALLEE, task->caller.address,
        hash_names(hash_names(2 * callee + task->is_caller_settled, task->callees) + 1,
                   task->caller_naming));

    if (memo_get_number(&image->memo, question, &place)) {
        for (task->called = place ? task->callees : NULL; task->called && --place;)
            task->called = task->called->next_folded;
    } else if (!shortage_check() && dwarf_try(find_called, task)) {
        place = task->called != NULL;
        for (const struct naming *each = task->callees; place && each != task->called;
             each = each->next_folded)
            place++;
        memo_put(&image->memo, question, &place, 1,
                 !namings_are_split(task->callees) && !namings_are_split(task->caller_naming) &&
                     !task->callee.image->names_impaired);
    }
    finder_blame(image->finder, NULL);
}

const struct naming *symbolize_call(const struct code_place *places, size_t count,
                                    struct inquest_names *names)
{
    const struct naming *naming = image_symbolize(places->image, places->address);
    struct call_task task = {*places, .callees = naming};
    struct inquest_names caller;

    if (!naming)
        return NULL;
    if (naming->rivals && count > 1 &&
        (task.caller_naming = symbolize_call(places + 1, count - 1, &caller))) {
        task.caller = places[1];
        task.is_caller_settled = !caller.same_code_as;
        choose_called(&task);
    }
    const struct naming *chosen = task.called ? task.called : naming;
    *names = (struct inquest_names){chosen->locations, chosen->count, naming->rivals,
                                    task.called ? NULL : naming->rivals};
    return chosen;
}
