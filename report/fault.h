/* The report's crash.fault. */
#pragma once

#include "lib/inquest.h"
#include "report/json_value.h"

/* NULL for NULL. */
json_object *report_build_fault(const struct inquest_fault *fault);
