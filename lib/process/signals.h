/* What a signal's number, code and address mean. */
#pragma once

#include "lib/arch/signal_numbers.h"
#include "lib/inquest.h"
#include "notes/notes.h"

/* What mmap_min_addr usually keeps unmapped. */
enum { NULL_REGION = 64 << 10 };

/* `details` counts only if it is of the same signal. */
struct inquest_signal signal_describe(int number, const struct signal_note *details);

/* False if the fault was not in fetching an instruction from `pc`, so that there is code there. */
bool signal_may_be_fetch_fault(const struct inquest_signal *signal, uint64_t pc);
