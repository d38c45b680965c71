/* Finds the caller of a Go frame from the frame's size, which the pc tables give. */
#pragma once

#include "lib/runtimes/go/site.h"

/* What Go's conventions add to the architecture's. */
struct go_convention {
    const struct arch *arch;
    uint8_t injected_size; /* how far a handler moves the stack pointer to save the link register */
    bool has_frame_pointer; /* which points at the caller's, just below the return address */
    uint8_t c_link_offset;  /* if C saves the link register in the caller's frame, where */
    /* runtime.systemstack keeps its frame even if the thread is on that stack already. */
    bool stays_when_switched;
};

const struct go_convention *go_convention_of(const struct go *go);

/* Steps as if the frame's stack pointer were `sp`. */
enum inquest_step go_step_by_size(struct go *go, const struct frame *frame,
                                  const struct go_site *site, uint64_t sp, struct frame *caller);
/* For a function that C or the kernel has called. */
enum inquest_step go_step_to_c(struct go *go, const struct frame *frame, const struct go_site *site,
                               struct frame *caller);
/* Could a function return to this frame? */
bool go_is_return_site(const struct frame *frame);

static inline bool go_read_word(struct go *go, uint64_t address, uint64_t *word)
{
    return address_space_word(go->runtime.unwinder->space, address, word);
}
