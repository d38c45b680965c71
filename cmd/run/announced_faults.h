/* UndefinedBehaviorSanitizer reports a null pointer or a zero divisor, and then lets the program go
 * on to the fault. That is one bug, so only the finding is kept, as with -fno-sanitize-recover. */
#pragma once

#include "cmd/run/capture.h"

/* For each finding. `process` is the serial in the thread_watch of its first thread. */
void announced_fault_note(uint64_t process, const char *finding);

/* New facts for a capture of that process, for fault_is_unannounced(). */
json_object *announced_fault_facts(uint64_t process);

/* A capture's `amend`. False if the report is of the announced fault, on the announced line. */
bool fault_is_unannounced(const struct capture *capture, struct inquest_process *process,
                          json_object *report);
