/* Where and when a crash happened: the report's `time`, `host`, `unit` and `container`. */
#pragma once

#include "cmd/hook/crash.h"
#include "report/json_value.h"

/* Also makes the `id` that of this occurrence, and sets `process.uid` and `process.privileged`. */
void crash_context_add(json_object *report, const struct crash *crash);
