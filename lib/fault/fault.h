/* What the faulting instruction did, which value was bad, and where that value came from. */
#pragma once

#include "lib/frames/model.h"

struct fault_scene {
    struct frame_model *model;
    size_t thread;
    const struct inquest_signal *signal;
    /* The thread's machine frames, from the one that the signal struck. */
    const struct inquest_frame *frames;
    /* For a process that is only a record: the fault's `operand`, as its core showed it. */
    const char *known_operand;
};

/* NULL unless an instruction is shown to have raised the signal. The result lives as long as the
 * model. Without `with_trail`, no debug information is read. */
const struct inquest_fault *fault_explain(const struct fault_scene *scene, bool with_trail);

/* Is the address a null pointer's, with an offset? container_of() makes the offset negative. */
bool address_is_near_null(uint64_t address, struct byte_format format);

/* What is mapped at an address. False if nothing is known to be. */
bool fault_find_mapping(struct module_map *map, uint64_t address, struct segment *mapping);

/* The fault in a sentence or two, in the arena. `plain` is what is said of it without names. NULL
 * when out of memory. */
const char *fault_summary(const struct inquest_fault *fault, const char *plain,
                          struct arena *arena);
