/* Where in which module a report's frame is. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* As a module's "start" has it. Modules are told apart by this and not by path: part of a file can
 * be mapped a second time, and offsets in it are its own. */
struct module_start {
    char text[sizeof "0x" + 16];
};
struct module_start frame_module_start(json_object *frame);

/* NULL if it is in none. */
json_object *frame_module(json_object *report, json_object *frame);

/* Is its pc a return address? */
bool frame_is_at_call(json_object *frame);

/* Its path is NULL if the module is. */
struct inquest_place frame_place(json_object *frame, json_object *module);
