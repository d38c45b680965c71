/* A report's crash.fault, in the words that every rendering uses. */
#pragma once

#include "report/render/phrases.h"

/* "read of 4 bytes at 0x10, bad base in rsi: mov eax, [rsi+0x10]" */
struct sentence phrase_access(json_object *fault);

/* What follows a step's expression: "earlier, in line_total at shop.c:11". */
struct sentence phrase_step_place(json_object *step);
