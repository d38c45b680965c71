/* Splits the report of a leak check, which can find many bugs, into a report for each leak. */
#pragma once

#include "report/json_value.h"

bool report_is_of_leaks(json_object *report);

/* A new array, with a signed report for each leak. NULL unless the report is of leaks. */
json_object *report_divide_leaks(json_object *report);
