/* A crash as systemd-coredump's journal entry tells it. */
#pragma once

#include "cmd/hook/crash.h"
#include "cmd/host/journal.h"

/* Reads the journal's current entry. False if that is forged, or tells of no process. */
bool entry_read(struct journal *journal, const char *core_store, struct crash *crash,
                struct inquest_error *error);
