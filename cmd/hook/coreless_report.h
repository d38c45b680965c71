/* The report of a crash whose core is missing or could not be analysed. */
#pragma once

#include "cmd/hook/crash.h"
#include "report/json_value.h"

/* It has no `id` yet. */
json_object *coreless_report_build(const struct crash *crash);
