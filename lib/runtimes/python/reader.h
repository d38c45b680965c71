/* What the parts of the CPython reader share. */
#pragma once

#include "lib/runtimes/python/layout.h"

/* One call of the evaluator, on some thread's C stack, and the Python frames that it is running. */
struct evaluation_call {
    uint64_t anchor; /* an address within its native frame */
    uint64_t frame;  /* the innermost */
    size_t frame_count;
    bool holds_gil;
};

struct python_thread {
    uint64_t pthread, frame;
    bool holds_gil;
};

struct python {
    struct runtime runtime;
    struct module *module;
    uint64_t address; /* of _PyRuntime */
    enum { PYTHON_UNOPENED, PYTHON_ABSENT, PYTHON_UNREAD, PYTHON_OPEN } stage;
    struct python_layout layout;

    ARRAY(struct evaluation_call) calls; /* by anchor */
    /* Up to 3.9, only a thread's native frames show where its calls are. These are by the start of
     * the mapping that holds the pthread, which is its stack unless it is the main thread. */
    struct table threads;
    struct python_thread *main_thread;
    uint64_t evaluator;
    bool is_order_inferred; /* of the thread that is being named */
    uint64_t steps_left;    /* for all walks of lists, which may be damaged */

    struct table codes; /* by address */
    uint64_t line_tables_size;
    size_t frames_left; /* for the thread that is being named */
};

static inline uint64_t python_word(const struct python *python, uint64_t object,
                                   enum python_field field)
{
    return runtime_word(&python->runtime, object + python->layout.offsets[field]);
}

static inline uint64_t python_number(const struct python *python, uint64_t object,
                                     enum python_field field, size_t size)
{
    return runtime_number(&python->runtime, object + python->layout.offsets[field], size);
}

/* Lists every thread's calls, or up to 3.9 the threads. */
void python_list_threads(struct python *python);
/* Up to 3.9: replaces the calls with those of one thread. */
void python_list_calls_on(struct python *python, size_t index, const struct inquest_stack *stack);

/* Empty if the frame is damaged. False for one that a traceback leaves out. */
bool python_locate_frame(struct python *python, uint64_t frame, struct inquest_location *location);

/* Is it an object of the type with this name? */
bool python_object_is(const struct python *python, uint64_t object, const char *type_name);

/* The line of the instruction at a byte offset in a code object; 0 if it has none. */
unsigned python_line(unsigned minor, struct bytes table, int first_line, int64_t offset);

bool python_explain_fatal_error(struct runtime *runtime, struct triage *triage);
