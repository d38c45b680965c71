#include "report/fault.h"

static json_object *build_trail(const struct inquest_fault *fault)
{
    json_object *trail = fault->trail_count ? json_object_new_array() : NULL;

    for (size_t i = 0; trail && i < fault->trail_count; i++) {
        const struct inquest_trail_step *step = &fault->trail[i];
        json_object *object = json_append(trail, json_object_new_object());
        json_set_text(object, "function", step->function);
        json_set_text(object, "expression", step->expression);
        json_set_text(object, "file", step->file);
        if (step->line)
            json_set_number(object, "line", step->line);
        json_set_flag(object, "earlier", step->earlier);
    }
    return trail;
}

json_object *report_build_fault(const struct inquest_fault *fault)
{
    json_object *object = fault ? json_object_new_object() : NULL;

    if (!object)
        return NULL;
    json_set_text(object, "access", fault->access);
    if (fault->size)
        json_set_number(object, "size", fault->size);
    if (fault->has_address)
        json_set(object, "address", json_address(fault->address));
    json_set_text(object, "address_kind", fault->address_kind);
    json_set_text(object, "instruction", fault->instruction);
    json_set_text(object, "operand", fault->operand);
    json_set_text(object, "register", fault->register_name);
    json_set_text(object, "target", fault->target);
    json_set(object, "trail", build_trail(fault));
    return object;
}
