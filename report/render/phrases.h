/* What every rendering of a report says of its frames and threads, in the same words. */
#pragma once

#include "report/frame.h"

/* The program's name. */
const char *phrase_program(json_object *report);

/* The command line, and what follows it: "..." if the kernel has cut it short. */
const char *phrase_command(json_object *report);
const char *phrase_command_end(json_object *report);

enum lack { LACK_FILE, LACK_DEBUG_INFO };

/* The name of a module in the first stack that is without something, or NULL. The system's own
 * libraries are not expected to have debug information. */
const char *phrase_module_without(json_object *report, enum lack lack);

/* The function, or what stands for it. */
const char *phrase_function(const struct frame *frame);

/* How a frame that is no plain fact was found; NULL for one that is. */
const char *phrase_doubt(const struct frame *frame);

struct sentence {
    char text[512];
};

/* "52310 more frames, in a cycle of 2" */
struct sentence phrase_fold(const struct frame *fold);

/* What followed the first fault: "a handler then ended the process". */
struct sentence phrase_ending(json_object *crash);

/* "Thread 73 (worker)", or "3 threads with the same stack: 74, 75, 76", for one of
 * report_group_threads(). A name that is only the process's is left out. */
struct sentence phrase_threads(json_object *report, json_object *group);

/* What tells a bug from others of the same title: "zero > 0; called from run, main". It may be
 * empty. */
struct sentence phrase_distinction(json_object *report);
/* The same, from those two parts of a report. `detail` may be NULL. */
struct sentence phrase_signed_distinction(json_object *signature, const char *detail);

/* "web-1, Debian GNU/Linux 12, shop.service", as far as the report tells. It may be empty. */
struct sentence phrase_context(json_object *report);
/* When the crash happened, in UTC, with a remark if the time is not certain. It may be empty. */
struct sentence phrase_time(json_object *report);
/* "api, pod shop-7d9f, namespace prod, image shop:2.1". It may be empty. */
struct sentence phrase_container(json_object *report);

/* Why a stack stops short; NULL if it does not. */
const char *phrase_end(json_object *thread);
/* "200 goroutines, from 18 (chan receive)" */
struct sentence phrase_goroutines(json_object *goroutine);
