/* A stack as people read it: numbered frames, with each repeating run of them shown once. */
#pragma once

#include "report/frame.h"

struct stack_writer {
    void *context;
    void (*frame)(void *context, const struct frame *frame, int64_t number);
    /* For frames that are left out, and for why the stack stops short. */
    void (*note)(void *context, const char *text);
    bool shows_all; /* a sanitizer's own frames too */
};

void stack_write_lines(json_object *thread, const struct stack_writer *writer);
