/* What a Rust panic carries: a String, a &str or any other value, behind a trait object. */
#pragma once

#include "lib/triage/triage.h"

struct rust_payload {
    const char *text; /* NULL if it is no string */
    bool is_literal;  /* the text is part of the program, so is the same in every run */
};

/* Reads the trait object at the address: a pointer to the value, then one to its vtable. False if
 * it is no such thing. */
bool rust_payload_read(const struct triage *triage, uint64_t address, struct rust_payload *payload);

/* Finds a panic that the crashed thread is unwinding for. Those whose handlers are nearest come
 * first, and `skipped` of them are passed over. False if there is none, or it is not sure which. */
bool rust_payload_in_flight(const struct triage *triage, unsigned skipped,
                            struct rust_payload *payload);
