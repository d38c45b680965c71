/* Fills in a crash from systemd-coredump's journal entry. */
#pragma once

#include "cmd/hook/crash.h"
#include "cmd/hook/journal.h"

/* Reads the journal's current entry. False if that is forged, or names no process. */
bool crash_from_journal(struct journal *journal, const char *core_folder, struct crash *crash,
                        struct inquest_error *error);

/* The current entry's container, as container/records.h gives it. Put it in the crash's `container`
 * before calling crash_from_journal(). */
json_object *container_from_journal(struct journal *journal, const char *runtime_folder);
